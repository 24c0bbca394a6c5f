import type { Authenticator } from '@farhand/identity';
import type { FastifyInstance, FastifyRequest } from 'fastify';

/** Of every route but those that carry a tool's arguments. */
export const SMALL_BODY_BYTES = 48 * 1024;
const CALL_BODY_BYTES = 16 * 1024 * 1024;
const CALL_ROUTES = new Set(['/mcp', '/mcp/workflows', '/api/tools/call', '/api/actions/:tool']);

export function allowLargeCalls(fastify: FastifyInstance, authenticator: Authenticator): void {
  fastify.addHook('onRoute', (route) => {
    if (!CALL_ROUTES.has(route.url)) return;
    route.bodyLimit = CALL_BODY_BYTES;
    // Guards run once a body is in memory, and a stranger must not be able to keep a large one there.
    route.onRequest = (request, _reply, done) => {
      if (mayBeLarge(request)) authenticator.authenticateRequest(request, 'tools').then(() => done(), done);
      else done();
    };
  });
}

function mayBeLarge({ headers }: FastifyRequest): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > SMALL_BODY_BYTES;
}
