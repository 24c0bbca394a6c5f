import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { type Socket, connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { TLSSocket } from 'node:tls';
import { PROXY_PASSWORD, splice, startCompany } from '../../support/company.js';
import { eventually } from '../../support/eventually.js';
import { folder, git, repository } from '../../support/folders.js';
import { listen } from '../../support/listen.js';
import { runFarhand, startFarhand } from '../../support/processes.js';
import { ADMIN_TOKEN, startServer } from '../../support/product.js';
import { reviewing } from '../../support/reviewing.js';
import { startTeam } from '../../support/team.js';
import { Visitor, signedIn } from '../../support/visitor.js';
import { describeWithServers } from '../hosting/support.js';
import { oauthClient } from '../oauth/client.js';

const SERVER = 'https://farhand.corp.test';
const [dir, bare, data] = [repository({ 'a.md': 'one\n' }), folder(), folder()];
const fronts = [];
const arrived: string[] = [];
let company, team, agent, lead, runner, frontPort: number;

/** The company's other hosts: a forge, an identity provider, a client's site and a receiver of webhooks. */
async function answer(request: http.IncomingMessage, response: http.ServerResponse) {
  const { method, url, headers } = request;
  const [origin, input] = [`https://${headers.host}`, await buffer(request)];
  arrived.push(`${method} ${headers.host}${url} ${input.toString()}`);
  const [, isList, service] = /^\/shop\.git\/(info\/refs\?service=)?git-([\w-]+)/.exec(url) ?? [];
  if (service) {
    const title = `# service=git-${service}\n`;
    response.setHeader('content-type', `application/x-git-${service}-${isList ? 'advertisement' : 'result'}`);
    if (isList) response.write(`${(title.length + 4).toString(16).padStart(4, '0')}${title}0000`);
    const args = [service, '--stateless-rpc', ...(isList ? ['--advertise-refs'] : []), bare];
    return response.end(execFileSync('git', args, { input }));
  }
  const provider = { issuer: origin, authorization_endpoint: `${origin}/ask`, token_endpoint: `${origin}/token` };
  const client = { client_id: origin + url, redirect_uris: [`${origin}/back`], token_endpoint_auth_method: 'none' };
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify(url === '/client' ? client : provider));
}

/** Puts the company's certificate in front of a port, after `prelude` has done what the protocol does before TLS. */
async function front(port: string, prelude = (_near: Socket, _far: Socket): unknown => undefined) {
  const server = createServer(async (near) => {
    const far = connect(Number(port), '127.0.0.1').on('error', () => near.destroy());
    near.on('error', () => far.destroy());
    await prelude(near, far);
    splice(new TLSSocket(near, { isServer: true, ...company.tls }), far);
  });
  fronts.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

const listUsers = (env, url = SERVER) =>
  runFarhand(['admin', 'users', 'list', '--url', url], { ...company.env, FARHAND_TOKEN: ADMIN_TOKEN, ...env });

beforeAll(async () => {
  const loopback = { 'direct.corp.test': '127.0.0.1', 'inner.corp.test': '127.0.0.1' };
  company = await startCompany({ ...loopback, 'app.corp.test': '127.0.0.2' });
  team = await startTeam({
    ...company.env,
    FARHAND_ALLOWED_HOSTS: 'farhand.corp.test,direct.corp.test',
    FARHAND_OAUTH2_PRIVATE_ADDRESSES: '127.0.0.2',
    FARHAND_OIDC_ISSUER: 'https://id.corp.test',
    FARHAND_OIDC_CLIENT_ID: 'farhand',
  });
  [agent, lead] = [await team.user('lead', { email: 'lead@example.com' }), await signedIn(team, 'lead')];
  frontPort = await front(new URL(team.url).port);
  const others = await listen(https.createServer(company.tls, answer));
  for (const name of ['id', 'hooks', 'forge', 'inner', 'unlisted']) company.routes.set(`${name}.corp.test:443`, others);
  company.routes.set('127.0.0.2:443', others).set('farhand.corp.test:443', frontPort);
  company.routes.set('hooks.corp.test:80', await listen(http.createServer(answer)));

  git(bare, 'init', '--quiet', '--bare', '--initial-branch=main');
  git(dir, 'push', '--quiet', bare, 'main');
  git(dir, 'remote', 'add', 'origin', 'https://forge.corp.test/shop.git');
  git(dir, 'update-ref', 'refs/remotes/origin/main', 'main');
  const { code } = await team.admin.ok('POST pairing-codes', { username: 'lead' });
  const args = ['connect', SERVER, dir, '--code', code, '--data', data];
  runner = await startFarhand(args, { ...company.env, HOME: folder() });
});
beforeEach(() => void (company.asked.length = arrived.length = 0));
afterAll(() => fronts.forEach((server) => server.close()));

test('a runner has paired and connected through the proxy, and doctor follows it', async () => {
  const { code, stdout } = await runFarhand(['doctor', SERVER, dir, '--data', data], {
    ...company.env,
    HTTPS_PROXY: company.tlsProxy,
    FARHAND_KEY: undefined,
  });
  expect([code, stdout]).toEqual([0, expect.stringContaining('The key can connect a runner')]);
  const asClient = await runFarhand(['doctor', SERVER, '--key', (await team.token('lead')).token], company.env);
  expect([asClient.code, asClient.stdout]).toEqual([0, expect.stringMatching(/lists \d+ tools and answers a call/)]);
  expect(new Set(company.asked)).toEqual(new Set(['CONNECT farhand.corp.test:443']));
});

test('NO_PROXY is obeyed, and the variables may be in the settings file', async () => {
  const lines = `no_proxy=a.test, .CORP.test\r\nSSL_CERT_DIR=${dirname(company.env.SSL_CERT_FILE)}\r\n`;
  const env = { FARHAND_ENV_FILE: join(folder({ env: lines }), 'env'), SSL_CERT_FILE: undefined };
  const { stdout } = await listUsers(env, `https://direct.corp.test:${frontPort}`);
  expect([stdout, company.asked]).toEqual([expect.stringContaining('lead'), []]);
});

test('a failure names the proxy or the certificate, and never the password', async () => {
  const [login, host, authority] = await Promise.all([
    listUsers({ HTTPS_PROXY: company.env.HTTPS_PROXY.replace('staff', 'guest') }),
    listUsers({}, 'https://blocked.corp.test'),
    listUsers({ SSL_CERT_FILE: join(dir, 'a.md') }),
  ]);
  expect(login.stderr).toMatch(/The proxy at 127.* answered 407.*user and password in HTTPS_PROXY/);
  expect(host.stderr).toMatch(/answered 403.*list blocked\.corp\.test in NO_PROXY/);
  expect(authority.stderr).toMatch(/SSL_CERT_FILE is ignored.*no PEM[^]*authority in SSL_CERT_FILE/);
  expect(login.stderr + host.stderr).not.toContain(PROXY_PASSWORD.slice(6));
});

test('webhooks and a push go through the proxy', async () => {
  for (const scheme of ['https', 'http'])
    await team.admin.ok('POST webhooks', { receiver: `${scheme}://hooks.corp.test/${scheme}` });
  const session = await agent.session(runner.project, { instruction: 'Do it' });
  await session.ok('edit_project_files', {
    changes: [{ path: 'a.md', edits: [{ old_text: 'one', new_text: 'two' }] }],
  });
  await session.ok('finish_coding_task');
  await eventually(() => expect(arrived.filter((line) => line.includes('review.waiting'))).toHaveLength(2));
  expect(company.asked.toSorted()).toEqual(['CONNECT hooks.corp.test:443', 'POST http://hooks.corp.test/http']);

  const review = reviewing(lead, session.opened.session_id);
  await review.accept();
  const delivery = await review.deliver({ push_to: 'https://forge.corp.test/shop.git' });
  expect([delivery.state, delivery.problem]).toEqual(['done', undefined]);
  expect(git(bare, 'show', 'accepted:a.md')).toBe('two\n');
});

test('the identity provider is asked through the proxy', async () => {
  const visitor = new Visitor(team.url);
  const { url } = await visitor.go('/sign-in/oidc');
  await visitor.go(`/sign-in/oidc/callback?code=the-code&state=${url.searchParams.get('state')}`);
  expect(arrived.at(-1)).toMatch(/^POST id\.corp\.test\/token .*code=the-code/);
});

test("the proxy is asked for a document's checked address, and for no other", async () => {
  const ask = async (name: string) => {
    const site = `https://${name}.corp.test`;
    return (await oauthClient(team.url, { client_id: `${site}/client` }).ask(lead, { redirect_uri: `${site}/back` }))
      .text;
  };
  expect(await ask('app')).toContain('Published by <strong>app.corp.test');
  // The first resolves to a private address, and only the proxy could resolve the second.
  for (const name of ['inner', 'unlisted']) expect(await ask(name)).toContain('Not verified');
  expect([company.asked, arrived]).toEqual([['CONNECT 127.0.0.2:443'], ['GET app.corp.test/client ']]);
});

describeWithServers("PostgreSQL and NATS with the company's certificate", (servers) => {
  test('are trusted by SSL_CERT_FILE, and reached without the proxy', async () => {
    const [database, nats] = [new URL(await servers.newDatabase()), new URL(servers.nats.url)];
    const agree = async (near: Socket) => (await once(near, 'data')) && near.write('S');
    const demand = async (near: Socket, far: Socket) =>
      near.write(String(await once(far, 'data')).replace('{', '{"tls_required":true,'));
    database.host = `localhost:${await front(database.port, agree)}`;
    nats.host = `localhost:${await front(nats.port, demand)}`;
    const env = {
      ...company.env,
      FARHAND_DATABASE_URL: `${database.href}?sslmode=verify-full`,
      FARHAND_PUBLIC_URL: SERVER,
      FARHAND_NATS_URL: nats.href,
    };
    const server = await startServer(env);
    expect([(await fetch(`${server.url}/readyz`)).status, company.asked]).toEqual([200, []]);
    await server.stop();
    await expect(startServer({ ...env, SSL_CERT_FILE: undefined })).rejects.toThrow(/unable to verify/);
  });
});
