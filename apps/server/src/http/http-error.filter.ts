import { DomainError, type ErrorKind } from '@farhand/protocol';
import { failure } from '@farhand/tooling';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException, Logger } from '@nestjs/common';
import type { FastifyReply } from 'fastify';

export const MAX_BODY_BYTES = 16 * 1024 * 1024;

const STATUS: Partial<Record<ErrorKind, number>> = {
  unauthorized: 401,
  permission_denied: 403,
  insufficient_scope: 403,
  not_found: 404,
  too_large: 413,
  internal_error: 500,
  agent_offline: 503,
  timeout: 504,
};

/** Answers a request that never became a tool call, in the envelope that tool calls use. */
@Catch()
export class HttpErrorFilter implements ExceptionFilter {
  private readonly logger = new Logger(HttpErrorFilter.name);

  catch(thrown: unknown, host: ArgumentsHost): void {
    const error = thrown instanceof DomainError ? thrown : this.explain(thrown);
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    if (error.kind === 'unauthorized') void reply.header('www-authenticate', 'Bearer realm="farhand"');
    void reply.status(STATUS[error.kind] ?? 400).send(failure(error));
  }

  private explain(thrown: unknown): DomainError {
    const status =
      thrown instanceof HttpException ? thrown.getStatus() : ((thrown as { statusCode?: number }).statusCode ?? 500);
    if (status === 404)
      return new DomainError(
        'not_found',
        'There is no such route.',
        'MCP is at /mcp, and /openapi.json describes the REST routes.',
      );
    if (status === 413) {
      return new DomainError(
        'too_large',
        `The request is over ${MAX_BODY_BYTES / 2 ** 20} MiB.`,
        'Split it; a large file goes through begin_artifact_upload.',
      );
    }
    if (status < 500) {
      return new DomainError(
        'invalid_arguments',
        `${(thrown as Error).message.replace(/\.$/, '')}.`,
        'Send a JSON body with Content-Type: application/json.',
      );
    }
    this.logger.error(thrown);
    return new DomainError('internal_error', 'Farhand failed unexpectedly.', "See the server's log.", {
      stateChanged: null,
    });
  }
}
