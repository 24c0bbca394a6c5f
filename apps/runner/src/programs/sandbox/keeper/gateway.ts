import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { Forwarder } from './forwarder.js';
import { type Destination, type HostRules, destinationOf, hostEntry } from './host-rules.js';
import { splice } from './networks.js';
import { reach } from './upstream.js';

/**
 * The sandbox's only way beyond loopback. It passes TLS on unread, unless the machine holds a credential for the
 * host: then it answers as that host, so that it can add what the program must not see.
 */
export class Gateway {
  private readonly server = createServer({ requestTimeout: 0 }, (request, response) => this.serve(request, response));
  private readonly forwarder: Forwarder;
  /** For a connection that was made to one host, which its requests then do not name. */
  private readonly origins = new WeakMap<Socket, string>();
  private readonly open = new Map<Socket, Destination>();

  constructor(private readonly rules: HostRules) {
    this.forwarder = new Forwarder(rules);
    this.server.on('connect', (request: IncomingMessage, socket: Socket, head: Buffer) => {
      socket.on('error', () => socket.destroy()).unshift(head);
      const url = URL.parse(`https://${request.url ?? ''}`);
      const destination = url && destinationOf(url);
      if (!destination || !rules.admit(destination.host, destination.port)) {
        socket.end('HTTP/1.1 403 Refused by the sandbox\r\ncontent-length: 0\r\n\r\n').resume();
        return;
      }
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      this.carry(socket, destination);
    });
  }

  get isInUse(): boolean {
    return this.open.size > 0;
  }

  /** Takes a connection from a program that knows of the proxy. */
  acceptAsProxy(socket: Socket): void {
    this.server.emit('connection', socket);
  }

  /** Takes a connection from a program that believes it has reached the host. */
  acceptAsHost(socket: Socket, destination: Destination): void {
    if (this.rules.admit(destination.host, destination.port)) this.carry(socket, destination);
    else socket.destroy();
  }

  /** Cuts the connections that the rules no longer allow. */
  enforce(): void {
    for (const [socket, { host, port }] of this.open) if (!this.rules.portsOf(host).includes(port)) socket.destroy();
  }

  private carry(socket: Socket, { host, port }: Destination): void {
    const { signing, upstream } = this.rules.policy;
    this.open.set(socket, { host, port });
    socket.on('close', () => this.open.delete(socket));
    const signed = signing?.credentials
      .map(({ prefix }) => new URL(prefix))
      .find((url) => destinationOf(url).host === host && destinationOf(url).port === port);
    // A company's proxy seldom lets a tunnel through to port 80.
    if (!signed && port !== 80) {
      splice(socket, reach(upstream, host, port));
      return;
    }
    const isSecure = signing && signed?.protocol === 'https:';
    const plain = isSecure ? new TLSSocket(socket, { isServer: true, key: signing.key, cert: signing.cert }) : socket;
    this.origins.set(plain, signed?.origin ?? `http://${hostEntry(host)}`);
    this.server.emit('connection', plain);
  }

  private serve(request: IncomingMessage, response: ServerResponse): void {
    const origin = this.origins.get(request.socket);
    const url = URL.parse(request.url ?? '', origin);
    if (!url || !(origin ? url.origin === origin : url.protocol === 'http:')) {
      response.writeHead(400).end('The sandbox cannot tell which host that is for.\n');
      return;
    }
    const { host, port } = destinationOf(url);
    if (this.rules.admit(host, port)) this.forwarder.forward(url, request, response);
    else response.writeHead(403).end(`The sandbox refused ${url.host}.\n`);
  }
}
