import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { type Socket, connect } from 'node:net';
import { join } from 'node:path';
import { folder } from './folders.js';
import { listen } from './listen.js';

export const PROXY_PASSWORD = 'p%40ss-of-the-proxy';
const NEW_KEY = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';

export function splice(near: Socket, far: Socket) {
  near.on('error', () => far.destroy()).pipe(far);
  far.on('error', () => near.destroy()).pipe(near);
}

/** A company's network on loopback: its own authority, and a proxy that alone knows where `routes` lead. */
export async function startCompany(hosts: Record<string, string> = {}) {
  const cwd = folder({ 'trusted/.keep': '' });
  const openssl = (words: string) => execFileSync('openssl', `${NEW_KEY} ${words}`.split(' '), { cwd, stdio: 'pipe' });
  openssl('-keyout ca.key -out trusted/ca.pem -subj /CN=Company');
  const names = '-addext subjectAltName=DNS:*.corp.test,DNS:localhost -addext basicConstraints=CA:FALSE';
  openssl(`-keyout key.pem -out cert.pem -subj /CN=Host -CA trusted/ca.pem -CAkey ca.key ${names}`);
  const tls = { key: readFileSync(join(cwd, 'key.pem')), cert: readFileSync(join(cwd, 'cert.pem')) };

  /** From `host:port` to a port on loopback. */
  const routes = new Map<string, number>();
  const asked: string[] = [];
  const login = `Basic ${btoa(`staff:${decodeURIComponent(PROXY_PASSWORD)}`)}`;
  const statusOf = ({ method, url, headers }: http.IncomingMessage, target: string) => {
    asked.push(`${method} ${url}`);
    if (headers['proxy-authorization'] !== login) return 407;
    return routes.has(target) ? 200 : 403;
  };
  const asProxy = (server: http.Server) =>
    server
      .on('connect', (request, socket: Socket) => {
        const status = statusOf(request, request.url);
        socket.on('error', () => undefined).write(`HTTP/1.1 ${status} Proxy\r\n`);
        // Git first asks with no login, and would send it on this connection unless told of its end.
        if (status !== 200)
          return void socket.end('Proxy-Authenticate: Basic realm="staff"\r\nConnection: close\r\n\r\n');
        socket.write('\r\n');
        splice(socket, connect(routes.get(request.url), '127.0.0.1'));
      })
      .on('request', (request, response) => {
        const { hostname, pathname: path } = new URL(request.url);
        const status = statusOf(request, `${hostname}:80`);
        if (status !== 200) return void response.writeHead(status).end();
        const { method, headers } = request;
        const onward = http.request({ host: '127.0.0.1', port: routes.get(`${hostname}:80`), path, method, headers });
        request.pipe(onward.on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode))));
      });
  const proxy = `http://staff:${PROXY_PASSWORD}@127.0.0.1:${await listen(asProxy(http.createServer()))}`;
  const tlsProxy = `https://staff:${PROXY_PASSWORD}@localhost:${await listen(asProxy(https.createServer(tls)))}`;

  const inherited = Object.keys(process.env).filter((name) =>
    /_proxy$|^SSL_CERT|CA_CERTS|CAINFO|CA_BUNDLE/i.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    HTTPS_PROXY: proxy,
    HTTP_PROXY: proxy,
    SSL_CERT_FILE: join(cwd, 'trusted/ca.pem'),
    NODE_OPTIONS: `--import=${new URL('company-dns.mjs', import.meta.url).href}`,
    TEST_HOSTS: JSON.stringify(hosts),
  };
  return { env, tls, tlsProxy, routes, asked };
}
