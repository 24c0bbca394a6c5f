import { DomainError, errorMessage } from '@farhand/protocol';
import { hostHeaderValidation, localhostOriginValidation, toNodeHandler } from '@modelcontextprotocol/node';
import { type Server, createMcpHandler } from '@modelcontextprotocol/server';
import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import type { Address } from './serve-settings.js';

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/i;

interface HttpOptions extends Address {
  root: string;
  token?: string;
}

/** workflow-server's `/mcp`, `/health` and `/ready`. Every caller is the one local person. */
export async function serveHttp(
  newServer: () => Server,
  { host, port, root, token }: HttpOptions,
): Promise<{ url: string; close: () => Promise<void> }> {
  if (!token && !LOOPBACK.test(host))
    throw new DomainError(
      'invalid_arguments',
      `On ${host}, anyone who can reach this machine could read and change your runs.`,
      'Set FARHAND_WORKFLOW_TOKEN to a secret that clients send as a bearer token, or give --host 127.0.0.1.',
    );
  const hostname = isIPv6(host) ? `[${host}]` : host;
  // Without a token, only these keep a web page from calling the tools.
  const gates = token
    ? [bearer(token)]
    : [hostHeaderValidation(['localhost', '127.0.0.1', '[::1]', hostname]), localhostOriginValidation()];
  const handler = createMcpHandler(newServer);
  const mcp = toNodeHandler(handler);
  const server = createServer((request, response) => {
    const path = request.url?.split('?', 1)[0];
    if (path === '/health') answer(response, 200, { status: 'ok' });
    else if (path === '/ready' && existsSync(root)) answer(response, 200, { status: 'ready' });
    else if (path === '/ready') answer(response, 503, { status: 'not-ready' });
    else if (path !== '/mcp') answer(response, 404, { error: 'The tools are at /mcp.' });
    else if (gates.every((admits) => admits(request, response))) void mcp(request, response);
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    const cause = `Cannot listen on ${hostname}:${port} (${errorMessage(error)}).`;
    throw new DomainError('invalid_arguments', cause, 'Give another --host or --port.');
  });
  return {
    url: `http://${hostname}:${(server.address() as AddressInfo).port}/mcp`,
    close: async () => {
      server.close();
      await handler.close();
      server.closeAllConnections();
    },
  };
}

function bearer(token: string): (request: IncomingMessage, response: ServerResponse) => boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return ({ headers }, response) => {
    const [, sent = ''] = /^Bearer +(.+)$/i.exec(headers.authorization ?? '') ?? [];
    if (timingSafeEqual(digest(sent), digest(token))) return true;
    response.setHeader('www-authenticate', 'Bearer');
    answer(response, 401, { error: 'Send the value of FARHAND_WORKFLOW_TOKEN as a bearer token.' });
    return false;
  };
}

function answer(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
