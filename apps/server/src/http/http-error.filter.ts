import { type AuthenticatedRequest, HttpRefusals } from '@farhand/identity';
import { forPerson } from '@farhand/protocol';
import { failure } from '@farhand/tooling';
import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Challenges } from './challenges.js';

/** Answers a request that never became a tool call, in the envelope that tool calls use. */
@Catch()
export class HttpErrorFilter implements ExceptionFilter {
  constructor(
    private readonly refusals: HttpRefusals,
    private readonly challenges: Challenges,
  ) {}

  async catch(thrown: unknown, host: ArgumentsHost): Promise<void> {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const error = await this.refusals.prepare(thrown, reply);
    if (error.kind === 'unauthorized') void reply.header('www-authenticate', this.challenges.forToken(reply.request));
    const { credential } = reply.request as Partial<AuthenticatedRequest>;
    void reply.send(failure(credential?.principal.isPerson ? forPerson(error) : error));
  }
}
