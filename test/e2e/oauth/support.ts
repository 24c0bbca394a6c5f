import { afterAll } from '@jest/globals';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Team } from '../../support/team.js';

export const PASSWORD = 'four quite unrelated words';
export const REDIRECT = 'https://client.invalid/callback';

const servers: Server[] = [];
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));

/** Starts a server of the test's own on loopback, and returns its port. */
export async function listen(server: Server) {
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** A browser reduced to its cookies and redirects. It never leaves the server's origin. */
export class Visitor {
  private readonly cookies = new Map<string, string>();

  constructor(private readonly origin: string) {}

  /** With `form`, a POST. `url` is where it ended, or where it was sent on to. */
  async go(address: string, form?: Record<string, string> | string[][], headers = {}) {
    const url = new URL(address, this.origin);
    if (url.origin !== this.origin) return { url, status: 0, text: '' };
    const cookie = [...this.cookies].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(url, {
      redirect: 'manual',
      headers: { cookie, accept: 'text/html', ...(form && { origin: this.origin }), ...headers },
      ...(form && { method: 'POST', body: new URLSearchParams(form) }),
    });
    for (const line of response.headers.getSetCookie())
      this.cookies.set(...(/^(.*?)=([^;]*)/.exec(line).slice(1) as [string, string]));
    const [location, text] = [response.headers.get('location'), await response.text()];
    return location ? this.go(location) : { url, status: response.status, text };
  }
}

/** Adds a user, who accepts an invitation and is then signed in. */
export async function signedIn(team: Team, username: string) {
  await team.admin.ok('POST users', { username });
  const visitor = new Visitor(team.url);
  await visitor.go((await team.admin.ok(`POST users/${username}/invitation`)).url, {
    password: PASSWORD,
    repeated: PASSWORD,
  });
  return visitor;
}

/** An OAuth client's side of the protocol, step by step. */
export function oauthClient(url: string, credentials: { client_id: string; client_secret?: string }) {
  const post = async (route: string, fields: object) => {
    const response = await fetch(`${url}/oauth/${route}`, {
      method: 'POST',
      body: new URLSearchParams({ ...credentials, ...fields }),
    });
    return { status: response.status, ...JSON.parse((await response.text()) || '{}') };
  };
  const code_verifier = randomBytes(32).toString('base64url');
  const ask = (visitor: Visitor, parameters: Record<string, string | undefined> = {}) => {
    const query = Object.entries({
      client_id: credentials.client_id,
      response_type: 'code',
      redirect_uri: REDIRECT,
      state: 'the state',
      code_challenge: createHash('sha256').update(code_verifier).digest('base64url'),
      code_challenge_method: 'S256',
      ...parameters,
    }).filter(([, value]) => value !== undefined);
    return visitor.go(`/oauth/authorize?${new URLSearchParams(query).toString()}`);
  };
  /** Allows all that the consent page offers, and returns the address that the client is called back at. */
  const approve = async (visitor: Visitor, parameters = {}) => {
    const page = await ask(visitor, parameters);
    const scopes = [...page.text.matchAll(/name="scope" value="(.+?)"/g)].map(([, scope]) => ['scope', scope]);
    if (scopes.length === 0)
      throw new Error(`No consent page at ${page.url.href}: ${page.text.replace(/[^]*<body/, '')}`);
    return (await visitor.go(page.url.href, [...scopes, ['answer', 'allow']])).url;
  };
  const redeem = (callback: URL, fields = {}) =>
    post('token', {
      grant_type: 'authorization_code',
      code: callback.searchParams.get('code'),
      redirect_uri: callback.href.replace(/\?.*/, ''),
      code_verifier,
      ...fields,
    });
  return {
    id: credentials.client_id,
    ask,
    approve,
    redeem,
    connect: async (visitor: Visitor, parameters = {}) => redeem(await approve(visitor, parameters)),
    refresh: (refresh_token: string, fields = {}) =>
      post('token', { grant_type: 'refresh_token', refresh_token, ...fields }),
    revoke: (token: string) => post('revoke', { token }),
  };
}
