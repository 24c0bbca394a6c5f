import cors, { type FastifyCorsOptions } from '@fastify/cors';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { AllowedOrigins } from './allowed-origins.js';

/** What a client's own code calls. None of these trusts a cookie, and no route that does may be added. */
const CLIENT_ROUTES =
  /^\/(?:mcp(?:\/workflows)?|oauth\/(?:register|token|revoke)|\.well-known\/(?:oauth|openid)-[^?]*)(?:\?|$)/;

const OPEN: FastifyCorsOptions = {
  origin: true,
  methods: ['GET', 'POST', 'DELETE'],
  exposedHeaders: ['www-authenticate', 'mcp-session-id', 'mcp-protocol-version', 'retry-after', 'x-request-id'],
  maxAge: 600,
};

/** Lets an MCP client that runs in a page of an allowed origin read its answers. Cookies are never allowed. */
export async function allowBrowserClients(fastify: FastifyInstance, origins: AllowedOrigins): Promise<void> {
  const isOpen = ({ url, headers: { origin } }: FastifyRequest): boolean =>
    origin !== undefined && CLIENT_ROUTES.test(url) && origins.has(origin);
  await fastify.register(cors, {
    delegator: (request, answer) => answer(null, isOpen(request) ? OPEN : { origin: false }),
  });
  // MCP's answers are written to the raw response, which knows nothing of the headers that Fastify holds.
  fastify.addHook('onRequest', (_request, reply, done) => {
    if (reply.hasHeader('access-control-allow-origin')) {
      for (const [name, value] of Object.entries(reply.getHeaders()))
        if (value !== undefined) reply.raw.setHeader(name, value);
    }
    done();
  });
}
