import { beforeAll, expect, test } from '@jest/globals';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { createServer } from 'node:http';
import type { Page } from 'playwright-core';
import { describeInBrowser, doubleClick, newPage, press, shows } from '../../support/browser.js';
import { Caller } from '../../support/caller.js';
import { folder } from '../../support/folders.js';
import { listen } from '../../support/listen.js';
import { share } from '../../support/product.js';
import { type Team, startTeam } from '../../support/team.js';
import { PASSWORD, Visitor, signedIn } from '../../support/visitor.js';

/** The official SDK as a host uses it. `person` acts on the page that the SDK opens. */
async function connectThroughSdk(mcpUrl: string, name: string, page: Page, person: () => Promise<void>) {
  const redirectUrl = `http://127.0.0.1:${await listen(createServer((_, response) => response.end('Connected')))}/callback`;
  const kept = { client: undefined, tokens: undefined, verifier: '' };
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    redirectToAuthorization: async (url: URL) => void (await page.goto(url.href)),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(mcpUrl), { authProvider });
  const first = transport();
  await expect(new Client({ name: 'test', version: '1' }).connect(first)).rejects.toThrow(UnauthorizedError);
  await person();
  await page.waitForURL(`${redirectUrl}?*`);
  await first.finishAuth(new URL(page.url()).searchParams.get('code'));
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport());
  return { client, kept };
}

let team: Team;
const atLocalhost = (url: string) => url.replace('127.0.0.1', 'localhost');
const pressTwice = async (page: Page, name: string) =>
  expect(await doubleClick(page, page.getByRole('button', { name, exact: true }), true)).toBe(1);

describeInBrowser('signing in', () => {
  beforeAll(async () => void (team = await startTeam()));

  test('a new server prints a link that makes one admin, who can leave it half way, click twice and sign in at localhost', async () => {
    const spare = team.setup_url;
    await team.kill();
    await team.start();
    const page = await newPage();
    await page.goto(team.setup_url);
    await page.getByLabel('Username').fill('Ada Lovelace');
    await press(page, 'Continue');
    await shows(page.getByRole('alert'), 'That cannot be a username');
    await page.shot('setup');
    await page.getByLabel('Username').fill(' Ada ');
    await pressTwice(page, 'Continue');
    await shows(page, 'Set up your sign-in');
    expect((await new Visitor(team.url).go(spare, { username: 'rival' })).status).toBe(403);

    await page.goto(team.setup_url);
    await page.getByLabel('New password').fill(PASSWORD);
    await page.getByLabel('Repeat it').fill(PASSWORD);
    await pressTwice(page, 'Set password');
    await press(page, 'Sign out');
    await page.goto(team.setup_url);
    await shows(page, 'was already used');
    await page.shot('spent');
    expect((await team.admin.ok('GET users')).items).toMatchObject([{ username: 'ada', role: 'admin' }]);

    await page.goto(`${atLocalhost(team.url)}/sign-in`);
    await page.getByLabel('Username').fill('ada');
    await page.getByLabel('Password').fill(PASSWORD);
    await pressTwice(page, 'Sign in');
    await shows(page, 'You are signed in');
    for (const url of [team.url, atLocalhost(team.url)]) {
      await page.goto(`${url}/console/admin/users`);
      await shows(page, 'Everyone who can sign in');
    }
    expect(page.problems).toEqual([]);
  });

  test('the official SDK client discovers at localhost, registers, is approved by a double click, calls a tool and refreshes', async () => {
    await signedIn(team, 'person');
    const { project } = await team.runner('person', 'box');
    const page = await newPage();
    const name = '<img src=x onerror=alert(1)> & Co';
    const { client, kept } = await connectThroughSdk(`${atLocalhost(team.url)}/mcp`, name, page, async () => {
      await page.getByLabel('Username').fill('person');
      await page.getByLabel('Password').fill(PASSWORD);
      await press(page, 'Sign in');
      await page.getByLabel('Run commands').uncheck();
      expect(await page.getByRole('heading').textContent()).toBe(`Let ${name} work as you?`);
      await pressTwice(page, 'Allow');
    });
    const read = async () =>
      JSON.stringify(await client.callTool({ name: 'read_files', arguments: { project, items: [{ path: 'a.txt' }] } }));
    expect(await read()).toContain('one');
    const listed = (await client.listTools()).tools.map((tool) => tool.name);
    expect([listed.includes('edit_project_files'), listed.includes('run_shell')]).toEqual([true, false]);

    const { refresh_token } = kept.tokens;
    kept.tokens.access_token = 'wc_oat_as-if-it-had-expired';
    expect(await read()).toContain('one');
    expect(kept.tokens.refresh_token).not.toBe(refresh_token);
    expect(page.problems).toEqual([]);
    await client.close();
  });

  test('it connects to farhand share with the code in its terminal, until it stops', async () => {
    const dir = folder({ 'a.txt': 'one\n' });
    const shared = await share(dir);
    const page = await newPage();
    const { client, kept } = await connectThroughSdk(`${shared.mcp_url}?tools=readonly`, 'Editor', page, async () => {
      await page.getByLabel('Sign-in code').fill('2222-2222-2222');
      await press(page, 'Sign in');
      expect(await page.getByRole('alert').textContent()).toContain('That code is wrong');
      await page.getByLabel('Sign-in code').fill(shared.sign_in_code.toLowerCase().replaceAll('-', ' '));
      await press(page, 'Sign in');
      await press(page, 'Allow');
    });
    expect(JSON.stringify(await client.callTool({ name: 'list_projects', arguments: {} }))).toContain(shared.project);
    expect(/next sign-in code is (\S+)/.exec(shared.log())[1]).not.toBe(shared.sign_in_code);
    await client.close();

    await shared.stop();
    const { url } = await share(dir, { data: shared.data, flags: ['--port', new URL(shared.url).port] });
    expect((await new Caller(url, kept.tokens.access_token).rpc('tools/list')).status).toBe(401);
  });
});
