import { createHash, randomBytes } from 'node:crypto';
import type { Visitor } from '../../support/visitor.js';

export const REDIRECT = 'https://client.invalid/callback';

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
