import { once } from 'node:events';
import type { ClientRequestArgs } from 'node:http';
import { type Socket, isIP } from 'node:net';
import { connect } from 'node:tls';
import type { Dispatcher, RequestInit as ProxiedInit } from 'undici';
import { DomainError } from '../errors/domain-error.js';
import { errorCode } from '../errors/system-errors.js';
import { errorMessage } from '../text.js';
import { isSecure, portOf, proxyFor } from './proxy-settings.js';
import { proxyAuthorization, tunnel } from './proxy.js';

const CONNECT_MS = 10_000;

/** By origin, so that connections are kept between requests. Only settings and admins name origins. */
const dispatchers = new Map<string, Dispatcher>();

/** `fetch` by way of the environment's proxy. It follows no redirect, since that could need another route. */
export async function outboundFetch(address: string | URL, init: RequestInit = {}): Promise<Response> {
  const url = new URL(address);
  const proxy = proxyFor(url);
  if (!proxy) return fetch(url, { ...init, redirect: 'manual' });
  const undici = await import('undici');
  // Few proxies open a tunnel to port 80, so plain HTTP is handed to the proxy to pass on.
  const dispatcher =
    dispatchers.get(url.origin) ??
    (isSecure(url)
      ? new undici.Pool(url.origin, {
          connect: (_, done) =>
            void dialThrough(proxy, url).then(
              (socket) => done(null, socket),
              (error: unknown) => done(error as Error, null),
            ),
        })
      : new undici.ProxyAgent({ uri: proxy.origin, token: proxyAuthorization(proxy), proxyTunnel: false }));
  dispatchers.set(url.origin, dispatcher);
  try {
    return (await undici.fetch(url, {
      ...(init as ProxiedInit),
      redirect: 'manual',
      dispatcher,
    })) as unknown as Response;
  } catch (error) {
    throw isSecure(url) ? error : proxyFailure(proxy, url, error);
  }
}

/**
 * The options with which `ws` or `node:https` goes by way of the environment's proxy. With `address`, the proxy is
 * asked for that and not for the name, which it might resolve differently.
 */
export function outboundOptions(url: URL, address?: string): Pick<ClientRequestArgs, 'createConnection'> {
  const proxy = proxyFor(url);
  if (!proxy) return {};
  return {
    createConnection({ timeout = 0 }, done) {
      dialThrough(proxy, url, address).then(
        (socket) => done(null, socket.setTimeout(timeout)),
        (error: unknown) => done(error as Error, undefined as never),
      );
      return undefined;
    },
  };
}

/** Why a connection failed, with the next step if a proxy or a certificate is the cause. */
export function connectionFailure(thrown: unknown): { cause: string; code: string; next?: string } {
  const error = thrown instanceof Error && !(thrown instanceof DomainError) ? (thrown.cause ?? thrown) : thrown;
  const code = errorCode(error) ?? '';
  const cause = errorMessage(error).trim().replace(/\.$/, '') || code;
  if (error instanceof DomainError) return { cause, code, next: error.next };
  if (!/CERT|SIGNATURE/.test(code)) return { cause, code };
  if (/EXPIRED|NOT_YET|ALTNAME/.test(code))
    return { cause, code, next: 'Check the address, or renew its certificate.' };
  return { cause, code, next: "Name the certificate's authority in SSL_CERT_FILE." };
}

async function dialThrough(proxy: URL, url: URL, address?: string): Promise<Socket> {
  const host = url.hostname.replace(/[[\]]/g, '');
  // The deadline is called off at the end, or it would close the open tunnel.
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new Error('no answer came')), CONNECT_MS).unref();
  const { signal } = deadline;
  let socket: Socket | undefined;
  try {
    socket = (await tunnel(proxy, address ?? host, portOf(url), { signal })).setNoDelay();
    if (!isSecure(url)) return socket;
    socket = connect({ socket, host, servername: isIP(host) ? undefined : host });
    await once(socket, 'secureConnect', { signal });
    return socket;
  } catch (error) {
    socket?.destroy();
    throw socket && !signal.aborted ? error : proxyFailure(proxy, url, error);
  } finally {
    clearTimeout(timer);
  }
}

function proxyFailure(proxy: URL, url: URL, error: unknown): DomainError {
  const { cause, next } = connectionFailure(error);
  const variable = isSecure(url) ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const advice = /\b407\b/.test(cause)
    ? `Check the user and password in ${variable}, as in http://user:password@host:port.`
    : `Check ${variable} and that the proxy allows ${url.host}, or list ${url.hostname} in NO_PROXY.`;
  return new DomainError('io_error', `The proxy at ${proxy.host} failed: ${cause}.`, next ?? advice);
}
