import { beforeAll, expect, test } from '@jest/globals';
import { createServer } from 'node:http';
import { describeInBrowser, newPage } from '../../support/browser.js';
import { listen } from '../../support/listen.js';
import { SHARED_KEY, startServer } from '../../support/product.js';

const ALLOWED = 'https://app.example.com';
let url: string;

beforeAll(async () => {
  ({ url } = await startServer({ FARHAND_ALLOWED_ORIGINS: ALLOWED }));
});

/** The CORS headers of a preflight's answer, and of the request's own. */
async function grants(request: string, origin: string) {
  const [method, path] = request.split(' ');
  const answers = await Promise.all([
    fetch(url + path, { method: 'OPTIONS', headers: { origin, 'access-control-request-method': method } }),
    fetch(url + path, { method, headers: { origin }, redirect: 'manual' }),
  ]);
  return answers.map(({ headers }) =>
    Object.fromEntries([...headers].filter(([name]) => name.startsWith('access-control-'))),
  );
}

test.each([
  'POST /mcp',
  'DELETE /mcp?tools=all',
  'POST /mcp/workflows',
  'POST /oauth/register',
  'POST /oauth/token',
  'POST /oauth/revoke',
  'GET /.well-known/oauth-authorization-server',
  'GET /.well-known/oauth-protected-resource/mcp',
])('%s is open to allowed origins alone, and never with cookies', async (request) => {
  for (const headers of await grants(request, ALLOWED)) {
    expect(headers['access-control-allow-origin']).toBe(ALLOWED);
    expect(headers).not.toHaveProperty('access-control-allow-credentials');
  }
  for (const origin of ['https://other.example.com', `${ALLOWED}.example.org`, 'http://app.example.com', 'null'])
    expect(await grants(request, origin)).toEqual([{}, {}]);
});

test.each([
  'GET /console',
  'GET /api/console/changes',
  'GET /api/console/changes?/mcp',
  'POST /sign-in',
  'GET /oauth/authorize',
  'POST /oauth/consent/x',
  'GET /api/admin/users',
  'POST /api/tools/call',
])('%s is closed even to an allowed origin', async (request) => {
  expect(await grants(request, ALLOWED)).toEqual([{}, {}]);
});

describeInBrowser('a page on another port', () => {
  test('follows the challenge, registers and calls tools, but cannot read the console', async () => {
    const site = createServer((_, response) => response.end('A client'));
    const page = await newPage();
    await page.goto(`http://127.0.0.1:${await listen(site)}`);
    const seen = await page.evaluate(
      async ([server, key]) => {
        const post = (to, body, headers = {}) =>
          fetch(to, {
            method: 'POST',
            headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
            body: JSON.stringify(body),
          });
        const rpc = async (method, params) => {
          const headers = { authorization: `Bearer ${key}`, 'mcp-protocol-version': '2025-11-25' };
          return (await (await post(`${server}/mcp`, { jsonrpc: '2.0', id: 1, method, params }, headers)).json())
            .result;
        };
        const challenge = (await post(`${server}/mcp`, {})).headers.get('www-authenticate');
        const resource = await (await fetch(/resource_metadata="(.*?)"/.exec(challenge)[1])).json();
        const metadata = `${resource.authorization_servers[0]}/.well-known/oauth-authorization-server`;
        const { registration_endpoint } = await (await fetch(metadata)).json();
        const client = { redirect_uris: ['http://127.0.0.1/callback'], token_endpoint_auth_method: 'none' };
        const blocked = (to, options) =>
          fetch(server + to, options).then(
            ({ status }) => status,
            () => 'blocked',
          );
        return {
          registered: (await post(registration_endpoint, client)).status,
          listed: (await rpc('tools/list', {})).tools.length > 0,
          called: (await rpc('tools/call', { name: 'list_projects', arguments: {} })).content[0].type,
          console: await blocked('/api/console/changes', { credentials: 'include' }),
          withCookies: await blocked('/mcp', { credentials: 'include' }),
        };
      },
      [url, SHARED_KEY],
    );
    expect(seen).toEqual({ registered: 201, listed: true, called: 'text', console: 'blocked', withCookies: 'blocked' });
    await page.close();
  });
});
