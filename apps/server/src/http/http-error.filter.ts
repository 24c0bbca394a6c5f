import { type AuthenticatedRequest, HttpRefusals, PublicAddress } from '@farhand/identity';
import { forPerson } from '@farhand/protocol';
import { problemPage, sendPage } from '@farhand/sign-in';
import { failure } from '@farhand/tooling';
import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Challenges } from './challenges.js';

/** Answers a request that never became a tool call, in the envelope that tool calls use, or as a page for a link. */
@Catch()
export class HttpErrorFilter implements ExceptionFilter {
  constructor(
    private readonly refusals: HttpRefusals,
    private readonly challenges: Challenges,
    private readonly address: PublicAddress,
  ) {}

  async catch(thrown: unknown, host: ArgumentsHost): Promise<void> {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const error = await this.refusals.prepare(thrown, reply);
    if (isFollowedLink(reply.request)) {
      const { message, next } = forPerson(error);
      sendPage(
        reply,
        error.kind === 'unauthorized'
          ? problemPage('You are not signed in.', 'Sign in, and try again.', `${this.address.public}/sign-in`)
          : problemPage(message, next),
      );
      return;
    }
    if (error.kind === 'unauthorized') void reply.header('www-authenticate', this.challenges.forToken(reply.request));
    const { credential } = reply.request as Partial<AuthenticatedRequest>;
    void reply.send(failure(credential?.principal.isPerson ? forPerson(error) : error));
  }
}

/** A browser asks for HTML first only when it would show the answer, as for a download's link. */
function isFollowedLink({ method, headers }: FastifyRequest): boolean {
  return method === 'GET' && headers.authorization === undefined && /^text\/html,/.test(headers.accept ?? '');
}
