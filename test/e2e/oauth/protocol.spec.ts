import { beforeAll, describe, expect, test } from '@jest/globals';
import { age, stored } from '../../support/database.js';
import { Caller } from '../../support/caller.js';
import { type Team, api, startTeam } from '../../support/team.js';
import { Visitor, signedIn } from '../../support/visitor.js';
import { REDIRECT, oauthClient } from './client.js';

let team: Team;
let person: Visitor;
const statusOf = async (token: string) => (await new Caller(team.url, token).rpc('tools/list')).status;
const register = (metadata = {}) =>
  api(team.url).send('POST oauth/register', {
    client_name: 'Editor',
    redirect_uris: [REDIRECT],
    token_endpoint_auth_method: 'none',
    ...metadata,
  });
async function registered(metadata = {}) {
  const { client_id, client_secret } = (await register(metadata)).body;
  return oauthClient(team.url, { client_id, ...(client_secret && { client_secret }) });
}

beforeAll(async () => {
  team = await startTeam();
  person = await signedIn(team, 'person');
});

describe('authorization', () => {
  test('the callback carries the state and the issuer, and the token only calls tools with the scopes asked', async () => {
    const client = await registered();
    const callback = await client.approve(person, {
      scope: 'openid offline_access project:read',
      resource: `${team.url}/mcp?tools=all`,
    });
    expect([callback.searchParams.get('state'), callback.searchParams.get('iss')]).toEqual(['the state', team.url]);
    const { access_token, refresh_token, scope } = await client.redeem(callback);
    expect(scope).toBe('project:read');
    await new Caller(team.url, access_token).ok('list_projects');
    const { status, headers } = await api(team.url, access_token).send('POST api/actions/run_shell', {});
    expect([status, headers.get('www-authenticate')]).toEqual([
      403,
      expect.stringContaining('scope="project:read job:run"'),
    ]);
    for (const route of ['GET api/admin/users', 'GET api/account/tokens'])
      expect((await api(team.url, access_token).send(route)).status).toBe(403);
    expect(await statusOf(refresh_token)).toBe(401);
    const kept = await stored(team);
    for (const secret of [access_token, refresh_token, callback.searchParams.get('code')])
      expect(kept.includes(secret)).toBe(false);
  });

  test.each([
    [{ code_challenge: undefined, code_challenge_method: undefined }, 'invalid_request'],
    [{ code_challenge_method: 'plain' }, 'invalid_request'],
    [{ resource: 'https://other.invalid/mcp' }, 'invalid_target'],
  ])('a request with %j is sent back with an error', async (parameters, error) => {
    expect((await (await registered()).ask(person, parameters)).url.searchParams.get('error')).toBe(error);
  });

  test('an address that the client did not register gets no redirect', async () => {
    const { url, status, text } = await (await registered()).ask(person, { redirect_uri: 'https://other.invalid/' });
    expect([url.origin, status, text]).toEqual([team.url, 400, expect.stringContaining('redirect_uri')]);
  });

  test.each([
    ['http://127.0.0.1:33418/', 'http://127.0.0.1:50123/'],
    ['http://localhost/callback', 'http://localhost:8787/callback'],
    ['cursor://anysphere.cursor-mcp/oauth/callback', 'cursor://anysphere.cursor-mcp/oauth/callback'],
  ])('an app that registers %s is called back at %s', async (uri, redirect_uri) => {
    const client = await registered({ redirect_uris: [uri, 'https://editor.invalid/redirect'] });
    expect(await statusOf((await client.connect(person, { redirect_uri })).access_token)).toBe(200);
  });

  test('a code needs its verifier and its client, and a second use ends what the first got', async () => {
    const client = await registered();
    const callback = await client.approve(person);
    expect((await client.redeem(callback, { code_verifier: 'a'.repeat(43) })).error).toBe('invalid_grant');
    expect((await client.redeem(callback, { client_id: (await registered()).id })).error).toBe('invalid_grant');
    const { access_token } = await client.redeem(callback);
    expect(await statusOf(access_token)).toBe(200);
    expect([(await client.redeem(callback)).error, await statusOf(access_token)]).toEqual(['invalid_grant', 401]);
  });

  test('consent can be denied, and counts only from the browser and the site that showed it', async () => {
    const page = await (await registered()).ask(person);
    const allow = { answer: 'allow', scope: 'job:run' };
    expect((await (await signedIn(team, 'another')).go(page.url.href, allow)).text).toContain(
      'began in another browser',
    );
    expect((await person.go(page.url.href, allow, { origin: 'http://localhost:1' })).status).toBe(403);
    expect((await person.go(page.url.href, { answer: 'deny' })).url.searchParams.get('error')).toBe('access_denied');
  });
});

describe('tokens', () => {
  test('a refresh rotates; the old token works for a moment, and later ends the grant', async () => {
    const client = await registered();
    const first = await client.connect(person);
    const [second, twin] = await Promise.all([
      client.refresh(first.refresh_token),
      client.refresh(first.refresh_token),
    ]);
    expect(new Set([first, second, twin].map(({ refresh_token }) => refresh_token)).size).toBe(3);
    expect([await statusOf(second.access_token), await statusOf(twin.access_token)]).toEqual([200, 200]);
    await age(team, 'oauth_records', 'consumedAt', 31_000);
    expect((await client.refresh(first.refresh_token)).error).toBe('invalid_grant');
    expect([await statusOf(second.access_token), (await client.refresh(twin.refresh_token)).error]).toEqual([
      401,
      'invalid_grant',
    ]);
    expect(await team.audit({ target: client.id, action: 'oauth.end' })).toMatchObject([{ detail: 'reuse detected' }]);
  });

  test('a connection outlives a restart and its access token', async () => {
    const client = await registered({ token_endpoint_auth_method: 'client_secret_post' });
    const { access_token, refresh_token } = await client.connect(person);
    await team.kill();
    await team.start();
    expect(await statusOf(access_token)).toBe(200);
    await age(team, 'oauth_records', 'expiresAt', 3_600_000, "kind = 'AccessToken'");
    expect(await statusOf(access_token)).toBe(401);
    expect((await client.refresh(refresh_token, { client_secret: 'wrong' })).error).toBe('invalid_client');
    expect(await statusOf((await client.refresh(refresh_token)).access_token)).toBe(200);
  });

  test.each(['client', 'user', 'admin', 'removal', 'disabling'])('access ends at once by %s', async (way) => {
    const [visitor, client] = [await signedIn(team, way), await registered()];
    const { access_token, refresh_token } = await client.connect(visitor);
    const own = api(`${team.url}/api/account`, (await team.token(way, { scopes: ['account:manage'] })).token);
    const { items } = await own.ok('GET grants');
    expect(items).toMatchObject([{ username: way, client_name: 'Editor' }]);
    await {
      client: () => client.revoke(refresh_token),
      user: () => own.ok(`DELETE grants/${items[0].id}`),
      admin: () => team.admin.ok(`DELETE grants/${items[0].id}`),
      removal: () => team.admin.ok(`DELETE oauth-clients/${client.id}`),
      disabling: () => team.admin.ok(`PATCH users/${way}`, { disabled: true }),
    }[way]();
    expect([await statusOf(access_token), (await client.refresh(refresh_token)).error]).toEqual([
      401,
      expect.stringMatching(/^invalid_/),
    ]);
  });
});

describe('clients', () => {
  test('a preset client with a secret needs no PKCE, as a GPT Action sends none, and gets no more than its scopes', async () => {
    const preset = { name: 'Action', redirect_uris: ['https://client.invalid/later'], scopes: ['project:read'] };
    const { client_id, client_secret } = await team.admin.ok('POST oauth-clients', preset);
    await team.admin.ok(`PATCH oauth-clients/${client_id}`, { redirect_uris: [REDIRECT] });
    const client = oauthClient(team.url, { client_id, client_secret });
    const callback = await client.approve(person, { code_challenge: undefined, code_challenge_method: undefined });
    const { access_token, scope } = await client.redeem(callback, { code_verifier: '' });
    expect(scope).toBe('project:read');
    expect((await api(team.url, access_token).ok('POST api/actions/list_projects', {})).success).toBe(true);
    expect(JSON.stringify(await team.admin.ok('GET oauth-clients?kind=preset'))).not.toContain(client_secret);
  });

  test.each(['http://client.invalid/', 'javascript:alert(1)', 'https://client.invalid/#part', 'callback'])(
    '%s is no redirect address',
    async (uri) => {
      expect((await register({ redirect_uris: [uri] })).body.error).toBe('invalid_redirect_uri');
      expect((await team.admin.fails('POST oauth-clients', { name: 'a', redirect_uris: [uri] }))[2]).toContain(
        'cannot be a redirect',
      );
    },
  );

  test('registration is limited in size and in rate', async () => {
    expect(await register({ client_name: 'a'.repeat(50_000) })).toMatchObject({
      status: 413,
      text: expect.stringContaining('48 KiB'),
    });
    const answers = await Promise.all(Array.from({ length: 60 }, () => register()));
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([201, 429]));
  });
});

test('turned off, OAuth is neither advertised nor served', async () => {
  const { url } = await startTeam({ FARHAND_OAUTH2_ENABLED: 'false' });
  expect((await api(url).send('POST mcp')).headers.get('www-authenticate')).toBe('Bearer realm="farhand"');
  expect((await api(url).send('GET .well-known/oauth-authorization-server')).status).toBe(404);
});
