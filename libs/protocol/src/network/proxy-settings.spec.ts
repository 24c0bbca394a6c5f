import { expect, test } from '@jest/globals';
import { networkInterfaces } from 'node:os';
import { proxyFor } from './proxy-settings.js';

const PROXIES = { HTTPS_PROXY: 'http://secure.test:3128', HTTP_PROXY: 'plain.test:3128' };
const routeOf = (url: string, env = {}) => proxyFor(new URL(url), { ...PROXIES, ...env })?.hostname ?? 'direct';

test.each([
  ['https://a.test', {}, 'secure.test'],
  ['wss://a.test', {}, 'secure.test'],
  ['ws://a.test', {}, 'plain.test'],
  ['https://a.test', { https_proxy: ' lower.test\r\n' }, 'lower.test'],
  ['https://a.test', { https_proxy: '' }, 'secure.test'],
  ['https://a.test', { HTTPS_PROXY: '' }, 'direct'],
  ['http://localhost:8080', {}, 'direct'],
  ['http://127.0.0.2', {}, 'direct'],
  ['http://[::1]', {}, 'direct'],
  ['http://127.0.0.1.a.test', {}, 'plain.test'],
])('%s with %j goes by %s', (url, env, route) => expect(routeOf(url, env)).toBe(route));

test.each([
  ['*', 'a.test', true],
  ['b.test, CORP.test', 'farhand.corp.test', true],
  ['.corp.test', 'corp.test', true],
  ['*.corp.test', 'a.b.corp.test.', true],
  ['corp.test', 'megacorp.test', false],
  ['corp.test:443', 'corp.test', true],
  ['corp.test:8443', 'corp.test', false],
  ['192.0.2.0/24', '192.0.2.7', true],
  ['192.0.2.0/30', '192.0.2.7', false],
  ['2.7', '192.0.2.7', false],
  ['192.0.2.0/99,/,', '192.0.2.7', false],
  ['2001:db8::/32', '[2001:db8::1]', true],
  ['[2001:db8::1]:443', '[2001:db8::1]', true],
])('NO_PROXY=%s covers %s: %s', (NO_PROXY, host, isDirect) =>
  expect(routeOf(`https://${host}`, { NO_PROXY }) === 'direct').toBe(isDirect),
);

test.each(['socks5://me:hunter@a.test', 'http://me:hunter%@a.test', 'http://me:12/hunter@a.test', 'me:hunter#@a.test'])(
  '%s is refused, and not shown',
  (HTTPS_PROXY) => {
    const route = () => routeOf('https://b.test', { HTTPS_PROXY });
    expect(route).toThrow(/^HTTPS_PROXY is not the address of an HTTP proxy\.$/);
  },
);

test("this machine's own addresses are direct", () => {
  const hosts = Object.values(networkInterfaces())
    .flat()
    .map(({ address, family }) => (family === 'IPv6' ? `[${address}]` : address));
  expect(new Set(hosts.map((host) => routeOf(`http://${host}`)))).toEqual(new Set(['direct']));
});
