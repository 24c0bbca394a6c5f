import type { AuthenticatedRequest } from '@farhand/identity';
import { newId } from '@farhand/protocol';
import { Logger } from '@nestjs/common';
import type { FastifyInstance } from 'fastify';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

/** Asked every few seconds, and of no interest unless they fail. */
const ROUTINE = new Set(['/healthz', '/readyz', '/metrics', '/api/console/changes']);

/** A proxy's id, so that its log and ours can be joined, if it cannot be mistaken for anything else. */
export function requestId({ headers }: IncomingMessage): string {
  return /^[\w-]{8,64}$/.exec(String(headers['x-request-id'] ?? ''))?.[0] ?? newId('');
}

/** Gives each response its request's id, logs it, and knows which are still open. */
export class Requests {
  private readonly logger = new Logger('Request');
  private readonly open = new Set<ServerResponse>();

  constructor(fastify: FastifyInstance, logsEach: boolean) {
    fastify.addHook('onRequest', (request, { raw: response }, done) => {
      const startedAt = performance.now();
      response.setHeader('x-request-id', request.id);
      // One that is pipelined behind another has no socket yet, and never closes unless it gets one.
      if (response.socket) this.open.add(response);
      else response.once('socket', () => this.open.add(response));
      response.once('close', () => {
        this.open.delete(response);
        if (logsEach) this.log(request, response, performance.now() - startedAt);
      });
      done();
    });
  }

  /** Resolves once every open request has its answer, or the time is up. */
  async finished(patienceMs: number): Promise<void> {
    const deadline = Date.now() + patienceMs;
    while (this.open.size > 0 && Date.now() < deadline) {
      // Or a client could go on sending more over the connection that it has.
      for (const response of this.open) response.shouldKeepAlive = false;
      await sleep(20);
    }
  }

  /** The route's pattern and never its path or query, which can hold a code. */
  private log(
    request: Omit<AuthenticatedRequest, 'credential'> & Partial<AuthenticatedRequest>,
    response: ServerResponse,
    ms: number,
  ): void {
    const { id, method, routeOptions, credential } = request;
    const status = response.writableFinished ? response.statusCode : 'aborted';
    if (status === 200 && ROUTINE.has(routeOptions.url ?? '')) return;
    this.logger.log({
      request_id: id,
      method,
      route: routeOptions.url,
      status,
      ms: Math.round(ms),
      user: credential?.principal.name,
    });
  }
}
