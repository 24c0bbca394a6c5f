import {
  DomainError,
  LINK_PATH,
  WireError,
  clip,
  connectionFailure,
  outboundFetch,
  outboundOptions,
} from '@farhand/protocol';
import { json } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { z } from 'zod';

const PATIENCE_MS = 10_000;
/** A little more than a tool may take. */
export const CALL_PATIENCE_MS = 40_000;
const DOWNLOAD_PATIENCE_MS = 30 * 60_000;

const Envelope = z.object({ success: z.boolean(), output: z.unknown(), error: z.string().nullish() });
const Failure = z.object({ output: z.object({ error_kind: WireError.shape.kind }), error: z.string() });

/** From an address as people paste it. */
export function serverUrl(address: string): string {
  return address.replace(/^ws/, 'http').replace(/\/(mcp\/?)?$/, '');
}

/** The server as a runner and a client reach it. A redirect is never followed, since it would carry the key along. */
export class ServerClient {
  readonly url: string;
  readonly headers: Record<string, string>;

  constructor(address: string, token?: string) {
    this.url = serverUrl(address);
    this.headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
    if (!/^https?:\/\//i.test(this.url))
      throw unusable(`${clip(address, 200)} is not a server's address.`, 'Start it with https:// or http://.');
  }

  /** Any route. The fields are the query of a GET, and otherwise the body. Rejects unless the answer is a success. */
  async request(method: string, path: string, fields: Record<string, unknown>): Promise<Response> {
    const given = Object.entries(fields).filter(([, value]) => value !== undefined);
    const query = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
    const headers = { ...this.headers, 'content-type': 'application/json' };
    const response = await (method === 'GET'
      ? this.fetch(`${path}?${query.toString()}`, { headers: this.headers }, DOWNLOAD_PATIENCE_MS)
      : this.fetch(path, { method, headers, body: JSON.stringify(fields) }, CALL_PATIENCE_MS));
    if (response.ok && !response.headers.get('content-type')?.includes('html')) return response;
    const body: unknown = await response.json().catch(() => undefined);
    throw refusal(body, `${this.url} answered ${response.status}, and not as Farhand does.`);
  }

  async version(): Promise<string> {
    const response = await this.fetch('/healthz', {}, PATIENCE_MS);
    const body: unknown = await response.json().catch(() => undefined);
    const health = z.object({ status: z.literal('ok'), version: z.string() }).safeParse(body);
    if (health.success) return health.data.version;
    const location = response.headers.get('location');
    if (location) throw unusable(`${this.url} redirects to ${clip(location, 200)}.`, 'Use the final address.');
    throw refusal(body, `${this.url}/healthz answered ${response.status}, and not as Farhand does.`);
  }

  async call<Output>(tool: string, params: object, output: z.ZodType<Output>): Promise<Output> {
    const headers = { ...this.headers, 'content-type': 'application/json' };
    const request = { method: 'POST', headers, body: JSON.stringify({ tool, params }) };
    const response = await this.fetch('/api/tools/call', request, CALL_PATIENCE_MS);
    const body: unknown = await response.json().catch(() => undefined);
    const envelope = Envelope.safeParse(body).data;
    if (!envelope?.success) throw refusal(body, `${tool} got the answer ${response.status}, and no result.`);
    return output.parse(envelope.output);
  }

  /** Opens a runner's socket and hangs up before the greeting, which is what would displace a running one. */
  dialAsRunner(): Promise<void> {
    const url = new URL(this.url.replace(/^http/, 'ws') + LINK_PATH);
    const socket = new WebSocket(url, { headers: this.headers, ...outboundOptions(url) });
    const blocked = (cause: string, next = 'Make any proxy pass WebSocket upgrades on.'): DomainError =>
      unusable(`A runner's WebSocket cannot open: ${cause}.`, next);
    let timer: NodeJS.Timeout;
    return new Promise<void>((resolve, reject) => {
      timer = setTimeout(() => reject(blocked('no answer came')), PATIENCE_MS);
      socket.on('open', resolve);
      socket.on('error', (error) => {
        const { cause, next } = connectionFailure(error);
        reject(blocked(cause, next));
      });
      socket.on('unexpected-response', (_, response) => {
        const { statusCode = 0 } = response;
        void json(response)
          .catch(() => undefined)
          .then((body) =>
            reject(([401, 403].includes(statusCode) && ownFailure(body)) || blocked(`it got ${statusCode}`)),
          );
      });
    }).finally(() => {
      clearTimeout(timer);
      socket.terminate();
    });
  }

  private fetch(path: string, request: RequestInit, patienceMs: number): Promise<Response> {
    const signal = AbortSignal.timeout(patienceMs);
    return outboundFetch(this.url + path, { ...request, signal }).catch((error: unknown) => {
      const { cause, code, next } = connectionFailure(error);
      throw unusable(`Cannot reach ${this.url} (${cause}).`, next ?? adviceOn(code));
    });
  }
}

function adviceOn(code: string): string {
  if (code === 'ECONNREFUSED') return 'Start the server (farhand server), or correct the address and port.';
  if (/ENOTFOUND|EAI_AGAIN/.test(code)) return "Check the host name's spelling, and this machine's DNS.";
  if (/SSL/.test(code)) return 'Check whether the address should start with http:// instead.';
  return 'Check the address, and any firewall, VPN or proxy on the way.';
}

function ownFailure(body: unknown): DomainError | undefined {
  const failure = Failure.safeParse(body).data;
  if (!failure) return undefined;
  // The server's text is a cause and then the next step.
  const [, message = failure.error, next = ''] = /^(.*?\.) (.*)$/s.exec(failure.error) ?? [];
  return DomainError.fromWire({ kind: failure.output.error_kind, message, next, stateChanged: false, details: {} });
}

function refusal(body: unknown, otherwise: string): DomainError {
  return ownFailure(body) ?? unusable(otherwise, 'Check the address, and that any proxy passes every path to Farhand.');
}

function unusable(problem: string, next: string): DomainError {
  return new DomainError('io_error', problem, next);
}
