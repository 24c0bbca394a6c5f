import type { FastifyInstance } from 'fastify';

/** Of every route but those that carry a tool's arguments. */
export const SMALL_BODY_BYTES = 48 * 1024;
const CALL_BODY_BYTES = 16 * 1024 * 1024;
const CALL_ROUTES = new Set(['/mcp', '/mcp/workflows', '/api/tools/call', '/api/actions/:tool']);

export function allowLargeCalls(fastify: FastifyInstance): void {
  fastify.addHook('onRoute', (route) => {
    if (CALL_ROUTES.has(route.url)) route.bodyLimit = CALL_BODY_BYTES;
  });
}
