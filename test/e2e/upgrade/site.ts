import { generateKeyPairSync, sign } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen } from '../../support/listen.js';
import { api } from '../../support/team.js';
import { Visitor } from '../../support/visitor.js';

/** OAuth tokens are bound to the public address, so it must not change with the port. Nothing is ever sent to it. */
export const PUBLIC_URL = 'https://farhand.invalid';

/** The server's settings, which are the same before and after an upgrade. */
export const serverSettings = (servicesUrl: string) => ({
  FARHAND_PUBLIC_URL: PUBLIC_URL,
  FARHAND_SHARED_KEY_ENABLED: 'true',
  FARHAND_OIDC_ISSUER: servicesUrl,
  FARHAND_OIDC_CLIENT_ID: 'farhand',
});

/** A browser that reaches the public address as through a proxy, which passes each request on to `serverUrl`. */
export class Browser extends Visitor {
  constructor(
    private readonly serverUrl: string,
    private readonly savedCookie?: string,
  ) {
    super(serverUrl);
  }

  get cookie() {
    return this.savedCookie ?? super.cookie;
  }

  get console() {
    return api(`${this.serverUrl}/api/console`, undefined, { cookie: this.cookie, origin: PUBLIC_URL });
  }

  go(address: string, form?: Record<string, string> | string[][]) {
    return super.go(address.replace(PUBLIC_URL, this.serverUrl), form, form && { origin: PUBLIC_URL });
  }

  /** Signs in as whoever the provider of `startServices` is told to vouch for. */
  async signInThroughProvider(person: { sub: string; email: string }) {
    const { state, nonce } = Object.fromEntries((await this.go('/sign-in/oidc')).url.searchParams);
    const code = JSON.stringify({ ...person, nonce });
    await this.go(`/sign-in/oidc/callback?${new URLSearchParams({ state, code }).toString()}`);
  }
}

/** A team's other services: an OpenID Connect provider that signs the claims in any code, and a webhook receiver. */
export async function startServices({ hookStatus = 204, now = Date.now } = {}) {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const idToken = (claims: object) => {
    const iat = Math.floor(now() / 1000);
    const signed = [
      { alg: 'ES256' },
      { ...claims, email_verified: true, iss: url, aud: 'farhand', iat, exp: iat + 600 },
    ]
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
      .join('.');
    const signature = sign('sha256', Buffer.from(signed), { key: privateKey, dsaEncoding: 'ieee-p1363' });
    return `${signed}.${signature.toString('base64url')}`;
  };

  const hooks = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const answer = (json: object) => response.setHeader('content-type', 'application/json').end(JSON.stringify(json));
    if (request.url === '/hook') {
      hooks.push({ headers: request.headers, body });
      response.writeHead(hookStatus).end();
    } else if (request.url === '/token') {
      const claims = JSON.parse(new URLSearchParams(body).get('code'));
      answer({ token_type: 'bearer', access_token: 'unused', id_token: idToken(claims) });
    } else {
      answer({
        issuer: url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        id_token_signing_alg_values_supported: ['ES256'],
      });
    }
  });
  const url = `http://127.0.0.1:${await listen(server)}`;
  return { url, hooks };
}
