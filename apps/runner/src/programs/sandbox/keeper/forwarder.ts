import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { isIP } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { type SecureContext, connect, createSecureContext } from 'node:tls';
import { type Destination, type HostRules, destinationOf } from './host-rules.js';
import type { Signing } from './messages.js';
import { askUpstream, proxyFor, reach } from './upstream.js';

/** These are about one connection, and not about the request that passes over it. */
const HOP_HEADERS = ['connection', 'keep-alive', 'proxy-authorization', 'proxy-connection', 'upgrade', 'te'];

/** Passes on a request that the gateway could read. It adds the machine's credential, but only to one that reads. */
export class Forwarder {
  private readonly agent = Object.assign(new https.Agent({ keepAlive: true }), {
    createConnection: this.connectSecurely.bind(this),
  });
  private trust?: { file: string; context: SecureContext };

  constructor(private readonly rules: HostRules) {}

  forward(url: URL, request: http.IncomingMessage, response: http.ServerResponse): void {
    const { method = 'GET' } = request;
    const { signing, upstream } = this.rules.policy;
    const headers: http.OutgoingHttpHeaders = { ...withoutHops(request.headers), host: url.host };
    const authorization = ['GET', 'HEAD'].includes(method) ? authorizationFor(url, signing) : undefined;
    if (authorization) headers.authorization = authorization;

    const isSecure = url.protocol === 'https:';
    const proxy = isSecure ? undefined : proxyFor(upstream, 'http', destinationOf(url).host);
    const onward = proxy
      ? askUpstream(upstream, proxy, { method, headers, path: url.origin + url.pathname + url.search })
      : (isSecure ? https : http).request(url, { method, headers, agent: isSecure ? this.agent : undefined });
    onward.on('response', (answer) => {
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, withoutHops(answer.headers)), () => undefined);
    });
    onward.on('error', ({ message }) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(502).end(`The sandbox could not reach ${url.host}: ${message}\n`);
    });
    response.on('close', () => response.writableFinished || onward.destroy());
    request.pipe(onward);
  }

  private connectSecurely({ host, port }: Destination, done: (error: Error | null, socket?: Duplex) => void): void {
    const { signing, upstream } = this.rules.policy;
    reach(upstream, host, port)
      .then((socket) => {
        if (!socket || !signing) throw new Error('no connection');
        const file = signing.trusted;
        if (this.trust?.file !== file) this.trust = { file, context: createSecureContext({ ca: readFileSync(file) }) };
        done(
          null,
          connect({ socket, host, servername: isIP(host) ? undefined : host, secureContext: this.trust.context }),
        );
      })
      .catch((error: unknown) => done(error as Error));
  }
}

/** The longest prefix wins. A server might decode a path into one that climbs out of the prefix. */
function authorizationFor({ origin, pathname }: URL, signing?: Signing): string | undefined {
  if (/(?:\.|%2e){2}(?:%2f|%5c|;)|(?:%2f|%5c)(?:\.|%2e){2}|%25/i.test(pathname)) return undefined;
  const fitting = signing?.credentials.filter(({ prefix }) => (origin + pathname).startsWith(prefix));
  return fitting?.sort((a, b) => b.prefix.length - a.prefix.length)[0]?.authorization;
}

function withoutHops(headers: http.IncomingHttpHeaders): http.OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.includes(name)));
}
