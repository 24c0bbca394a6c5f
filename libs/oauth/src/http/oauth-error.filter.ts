import { HttpRefusals } from '@farhand/identity';
import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';

/** Our own refusals on the routes that clients call, in the shape that RFC 6749 gives errors. */
@Catch()
export class OAuthErrorFilter implements ExceptionFilter {
  constructor(private readonly refusals: HttpRefusals) {}

  async catch(thrown: unknown, host: ArgumentsHost): Promise<void> {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const { kind, explanation } = await this.refusals.prepare(thrown, reply);
    const error =
      kind === 'rate_limited' ? 'too_many_requests' : reply.statusCode < 500 ? 'invalid_request' : 'server_error';
    void reply.send({ error, error_description: explanation });
  }
}
