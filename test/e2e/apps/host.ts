import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { build } from 'esbuild';
import { fileURLToPath } from 'node:url';
import { newPage } from '../../support/browser.js';
import type { Caller } from '../../support/caller.js';

export const WITH_APPS = { extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } } };
const EVERYTHING = { message: { text: {} }, updateModelContext: { text: {} }, openLinks: {} };

let hostScript: Promise<string> | undefined;

export async function appClient({ url, token }: Caller) {
  const client = new Client({ name: 'test host', version: '1' }, { capabilities: WITH_APPS });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    }),
  );
  return client;
}

/** Does what a host does when the model calls a tool that has an App. `lose` drops the answers to a tool's next calls. */
export async function openApp(
  caller: Caller,
  name: string,
  args: object,
  { capabilities = EVERYTHING as object, theme = 'light', width = 700, stripsData = false } = {},
) {
  const client = await appClient(caller);
  const { resourceUri: uri } = (await client.listTools()).tools.find((tool) => tool.name === name)._meta.ui;
  const [{ text: html }] = (await client.readResource({ uri })).contents;
  const passOn = (answer) => (stripsData ? { ...answer, structuredContent: undefined } : answer);
  const result = passOn(await client.callTool({ name, arguments: args }));

  const page = await newPage({ viewport: { width, height: 1100 }, colorScheme: theme });
  const heard = { message: [], context: [], link: [] };
  const lose: string[] = [];
  await page.exposeFunction('heard', (kind, params) => (heard[kind].push(params), {}));
  await page.exposeFunction('callTool', async (params) => {
    const answer = await client.callTool(params);
    if (lose[0] === params.name) throw new Error(`The answer to ${lose.shift()} was lost.`);
    return passOn(answer);
  });
  const entryPoints = [fileURLToPath(new URL('host-page.js', import.meta.url))];
  hostScript ??= build({ entryPoints, bundle: true, write: false }).then(({ outputFiles }) => outputFiles[0].text);
  await page.evaluate(await hostScript);
  await page.evaluate((options) => globalThis.mountApp(options), { html, args, result, capabilities, theme });
  return { page, app: page.frameLocator('iframe').locator('body'), heard, lose, result };
}
