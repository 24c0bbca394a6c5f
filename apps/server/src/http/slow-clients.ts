import type { FastifyInstance } from 'fastify';
import type { ServerOptions } from 'node:http';

/** A whole request may take this many times as long as its headers. */
const WHOLE_REQUEST = 5;

/** Fastify's options under which a request that is late is answered with 408. By default it waits for ever. */
export function requestTimeouts(timeoutMs: number): { requestTimeout: number; http: ServerOptions } {
  const requestTimeout = WHOLE_REQUEST * timeoutMs;
  // Node checks the other two against its own `requestTimeout`, which Fastify then overwrites.
  return {
    requestTimeout,
    http: { requestTimeout, headersTimeout: timeoutMs, connectionsCheckingInterval: timeoutMs / 10 },
  };
}

/** Frees an answer that its client has stopped reading. A reset also drops what the kernel holds of it. */
export function dropStalledReaders(fastify: FastifyInstance, timeoutMs: number): void {
  fastify.addHook('onRequest', ({ raw: { socket } }, { raw: response }, done) => {
    response.setTimeout(timeoutMs, () => {
      // With nothing to send, the silence is ours: a call may wait for minutes.
      if (socket.writableLength > 0) socket.resetAndDestroy();
    });
    done();
  });
}
