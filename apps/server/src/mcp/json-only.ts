import type { FetchLikeMcpHandler } from '@modelcontextprotocol/node';
import {
  type AuthInfo,
  type Server,
  WebStandardStreamableHTTPServerTransport,
  isLegacyRequest,
} from '@modelcontextprotocol/server';

/** The SDK's handler answers 2025 clients with an event stream, which some tunnels do not carry. This one sends JSON. */
export function jsonOnly(handler: FetchLikeMcpHandler, serverFor: (auth?: AuthInfo) => Server): FetchLikeMcpHandler {
  return {
    async fetch(request, options = {}) {
      if (request.method !== 'POST' || !(await isLegacyRequest(request, options.parsedBody)))
        return handler.fetch(request, options);
      const server = serverFor(options.authInfo);
      const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
      await server.connect(transport);
      try {
        return await transport.handleRequest(request, options);
      } finally {
        await server.close();
      }
    },
  };
}
