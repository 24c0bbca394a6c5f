import { databaseFault } from '@farhand/database';
import { DomainError, type ErrorKind } from '@farhand/protocol';
import { HttpException, Injectable, Logger } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { AuthenticatedRequest } from './bearer.guard.js';
import { Denials } from './denials.js';
import { RateLimited } from './rate-limit.js';

const STATUS: Partial<Record<ErrorKind, number>> = {
  unauthorized: 401,
  permission_denied: 403,
  insufficient_scope: 403,
  not_found: 404,
  unknown_project: 404,
  unknown_session_id: 404,
  job_not_found: 404,
  unknown_run: 404,
  snapshot_changed: 409,
  already_completed: 409,
  already_exists: 409,
  project_exists: 409,
  ambiguous_project: 409,
  too_large: 413,
  rate_limited: 429,
  internal_error: 500,
  agent_offline: 503,
  service_unavailable: 503,
  disk_full: 507,
  outcome_unknown: 504,
  timeout: 504,
};

/** What every error filter does, whether it then answers with JSON or with a page. */
@Injectable()
export class HttpRefusals {
  private readonly logger = new Logger(HttpRefusals.name);

  constructor(private readonly denials: Denials) {}

  /** Names the cause, sets the reply's status, and enters a denial in the audit. */
  async prepare(thrown: unknown, reply: FastifyReply): Promise<DomainError> {
    const { method, routeOptions, ip, credential } = reply.request as Partial<AuthenticatedRequest> &
      typeof reply.request;
    const error =
      thrown instanceof DomainError
        ? thrown
        : (databaseFault(thrown, credential && method !== 'GET' ? null : false) ??
          this.explain(thrown, routeOptions.bodyLimit, reply.request.id));
    if (error instanceof RateLimited) void reply.header('retry-after', error.retryAfterSecs);
    void reply.status(STATUS[error.kind] ?? 400);
    await this.denials.record(error, `${method} ${routeOptions.url ?? ''}`, credential?.principal ?? { address: ip });
    return error;
  }

  private explain(thrown: unknown, bodyLimit: number, requestId: string): DomainError {
    const status =
      thrown instanceof HttpException ? thrown.getStatus() : ((thrown as { statusCode?: number }).statusCode ?? 500);
    if (status === 404) {
      const next = 'MCP is at /mcp; /openapi.json and /api/admin/openapi.json describe the REST routes.';
      return new DomainError('not_found', 'There is no such route.', next);
    }
    if (status === 413) {
      return bodyLimit < 2 ** 20
        ? new DomainError('too_large', `The request is over ${bodyLimit / 1024} KiB.`, 'Send less.')
        : new DomainError(
            'too_large',
            `The request is over ${bodyLimit / 2 ** 20} MiB.`,
            'Split it; a large file goes through begin_artifact_upload.',
          );
    }
    if (status < 500) {
      const cause = `${(thrown as Error).message.replace(/\.$/, '')}.`;
      return new DomainError('invalid_arguments', cause, 'Send a JSON body with Content-Type: application/json.');
    }
    this.logger.error(`Internal error ${requestId}`, (thrown as Error).stack);
    return new DomainError(
      'internal_error',
      `Farhand failed unexpectedly (${requestId}).`,
      "Look for that id in the server's log.",
      {
        stateChanged: null,
      },
    );
  }
}
