import { beforeAll, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { Caller } from '../../support/caller.js';
import { folder } from '../../support/folders.js';
import { listen } from '../../support/listen.js';
import { type Team, startTeam } from '../../support/team.js';
import { Visitor, signedIn } from '../../support/visitor.js';
import { REDIRECT, oauthClient } from './client.js';

let team: Team;
let person: Visitor;
let site: string;
let isDown = false;
let connections = 0;
const dir = folder();
const trusting = { NODE_EXTRA_CA_CERTS: join(dir, 'cert.pem') };

const DOCUMENTS = {
  '/plain': {},
  '/late': {},
  '/like-chatgpt': {
    token_endpoint_auth_method: 'private_key_jwt',
    token_endpoint_auth_methods_supported: ['none', 'private_key_jwt'],
    jwks_uri: 'https://client.invalid/jwks.json',
    grant_types: ['authorization_code', 'refresh_token'],
  },
  '/large': { client_name: 'a'.repeat(9000) },
  '/impostor': { client_id: 'https://client.invalid/document' },
};

beforeAll(async () => {
  const request = 'req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost';
  execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'], {
    cwd: dir,
    stdio: 'pipe',
  });
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(dir, name)));
  const server = createServer({ key, cert }, ({ url }, response) => {
    if (url === '/silent') return;
    if (url === '/late' && isDown) return void response.end('<html>Prove that you are human</html>');
    if (isDown || !(url in DOCUMENTS)) return void response.writeHead(302, { location: '/plain' }).end();
    const common = {
      client_id: site + url,
      client_name: 'Hosted',
      redirect_uris: [REDIRECT],
      token_endpoint_auth_method: 'none',
    };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...common, ...DOCUMENTS[url] }));
  }).on('connection', () => connections++);
  site = `https://127.0.0.1:${await listen(server)}`;
  team = await startTeam({ ...trusting, FARHAND_OAUTH2_PRIVATE_ADDRESSES: '127.0.0.1' });
  person = await signedIn(team, 'person');
});

test.each(['/plain', '/like-chatgpt'])(
  'the client at %s connects, and refreshes and connects again while its site is down',
  async (path) => {
    const client = oauthClient(team.url, { client_id: site + path });
    expect((await client.ask(person)).text).toContain(`Published by <strong>${new URL(site).host}`);
    const { refresh_token } = await client.connect(person);
    isDown = true;
    await team.stop();
    await team.start();
    await new Caller(team.url, (await client.refresh(refresh_token)).access_token).ok('list_projects');
    expect((await client.ask(person)).text).toMatch(/Let <bdi>Hosted<[^]*Not verified/);
    expect((await client.connect(person)).status).toBe(200);
    isDown = false;
    await team.admin.ok(`DELETE oauth-clients/${encodeURIComponent(client.id)}`);
  },
);

test('a wrong document is refused, wherever the client returns to', async () => {
  const client = oauthClient(team.url, { client_id: `${site}/impostor` });
  const { status, text } = await client.ask(person, { redirect_uri: `${site}/back` });
  expect([status, text]).toEqual([400, expect.stringContaining('The request was refused')]);
});

test.each(['/large', '/redirecting', '/silent'])(
  'without the document at %s, no other site is returned to',
  async (path) => {
    const { status, text } = await oauthClient(team.url, { client_id: site + path }).ask(person);
    expect([status, text]).toEqual([400, expect.stringMatching(/cannot fetch[^]*preset client/)]);
  },
);

test('without its document a client goes on unverified, to its own site or this device', async () => {
  isDown = true;
  const client = oauthClient(team.url, { client_id: `${site}/late` });
  for (const redirect_uri of [`${site}/back`, 'http://localhost:4711/callback']) {
    expect((await client.ask(person, { redirect_uri })).text).toMatch(/Not verified.*cannot fetch its description/);
    const { refresh_token } = await client.connect(person, { redirect_uri });
    await new Caller(team.url, (await client.refresh(refresh_token)).access_token).ok('list_projects');
  }
  const begun = await client.ask(person, { redirect_uri: `${site}/back` });

  isDown = false;
  const other = await signedIn(team, 'other');
  expect((await client.ask(other)).text).toContain('Published by');
  expect((await client.ask(other, { redirect_uri: `${site}/back` })).status).toBe(400);
  expect((await person.go(begun.url.href)).text).toContain('This request has expired');
});

test('nothing is fetched for a stranger, or from an address that is not public', async () => {
  const before = connections;
  const client = oauthClient(team.url, { client_id: `${site}/unseen` });
  expect((await client.ask(new Visitor(team.url))).url.pathname).toBe('/sign-in');
  expect((await client.refresh('wc_ort_unknown')).error).toBe('invalid_client');
  const strict = await startTeam(trusting);
  const visitor = await signedIn(strict, 'person');
  for (const host of ['127.0.0.1', 'localhost'])
    expect(
      (await oauthClient(strict.url, { client_id: `${site.replace('127.0.0.1', host)}/plain` }).ask(visitor)).status,
    ).toBe(400);
  expect(connections).toBe(before);
});
