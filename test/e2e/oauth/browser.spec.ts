import { expect, test } from '@jest/globals';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { createServer } from 'node:http';
import type { Page } from 'playwright-core';
import { describeInBrowser, newPage, press } from '../../support/browser.js';
import { Caller } from '../../support/caller.js';
import { folder } from '../../support/folders.js';
import { listen } from '../../support/listen.js';
import { share } from '../../support/product.js';
import { startTeam } from '../../support/team.js';
import { PASSWORD } from '../../support/visitor.js';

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

describeInBrowser('the official SDK client', () => {
  test('discovers, registers, is approved, calls a tool and refreshes', async () => {
    const team = await startTeam();
    await team.admin.ok('POST users', { username: 'person' });
    const { project } = await team.runner('person', 'box');
    const page = await newPage();
    await page.goto((await team.admin.ok('POST users/person/invitation')).url);
    await page.getByLabel('New password').fill(PASSWORD);
    await page.getByLabel('Repeat it').fill(PASSWORD);
    await press(page, 'Set password');
    await press(page, 'Sign out');

    const name = '<img src=x onerror=alert(1)> & Co';
    const { client, kept } = await connectThroughSdk(`${team.url}/mcp`, name, page, async () => {
      await page.getByLabel('Username').fill('person');
      await page.getByLabel('Password').fill(PASSWORD);
      await press(page, 'Sign in');
      await page.getByLabel('Run commands').uncheck();
      expect(await page.getByRole('heading').textContent()).toBe(`Let ${name} work as you?`);
      await press(page, 'Allow');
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

  test('connects to farhand share with the code in its terminal, until it stops', async () => {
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
