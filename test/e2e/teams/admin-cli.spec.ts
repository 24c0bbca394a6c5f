import { beforeAll, expect, test } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ACCOUNT, ADMIN } from '../../../apps/cli/src/admin/actions.js';
import { folder } from '../../support/folders.js';
import { FARHAND, NODE, runFarhand, startFarhand } from '../../support/processes.js';
import { ADMIN_TOKEN } from '../../support/product.js';
import { type Team, api, startTeam } from '../../support/team.js';

let team: Team;
const run = (words: string, token = ADMIN_TOKEN) =>
  runFarhand(words.split(' '), { FARHAND_URL: team.url, FARHAND_TOKEN: token });
const json = async (words: string, token?: string) => JSON.parse((await run(`${words} --json`, token)).stdout);

beforeAll(async () => {
  team = await startTeam();
});

test('the commands and the API have the same routes and fields', async () => {
  const { paths } = await api(team.url).ok('GET api/admin/openapi.json');
  const served = new Map<string, Set<string>>();
  for (const [path, methods] of Object.entries(paths))
    for (const [method, { parameters, requestBody }] of Object.entries(methods)) {
      const fields = Object.keys(requestBody?.content['application/json'].schema.properties ?? {});
      served.set(`${method.toUpperCase()} ${path}`, new Set([...parameters.map(({ name }) => name), ...fields]));
    }
  served.delete('POST /api/pairing/enroll');
  const offered = new Map<string, Set<string>>();
  for (const [area, groups] of Object.entries({ admin: ADMIN, account: ACCOUNT }))
    for (const { route, usage, options = [], fixed = {}, columns } of Object.values(groups).flatMap(
      ({ actions }) => actions,
    )) {
      const key = route.replace(' ', ` /api/${area}/`).replace(/:(\w+)/g, '{$1}');
      const flags = options.map((option) => option.name().replace(/^no-/, '').replaceAll('-', '_'));
      const fields = [
        ...(usage.match(/(?<=<)\w+/g) ?? []),
        ...flags,
        ...Object.keys(fixed),
        ...(columns ? ['limit', 'cursor'] : []),
      ];
      offered.set(key, new Set([...(offered.get(key) ?? []), ...fields]));
    }
  expect(offered).toEqual(served);
});

test('a team is set up from the terminal', async () => {
  expect((await run('admin users add lead --email lead@example.com')).stdout).toMatch(/^username +lead\nrole +user\n/);
  await run('admin users add guest');
  const { project } = await team.runner('lead', 'box');
  expect((await run('admin storage show')).stdout).toMatch(/^tables +\w+ \d+, \w+ \d+/m);
  expect((await run(`admin members set ${project} guest developer`)).stdout).toBe('Done.\n');
  expect((await run(`admin members list ${project}`)).stdout).toBe(
    'USERNAME  ROLE        IS OWNER\nlead      maintainer  yes\nguest     developer   no\n',
  );
  const { token, scopes } = await json(
    'admin tokens add guest --scopes account:manage,project:read --expires-in-days 7',
  );
  expect(scopes).toEqual(['account:manage', 'project:read']);
  expect(await json('account tokens add --name editor', token)).toMatchObject({ username: 'guest', name: 'editor' });
  expect(await json('admin users update lead --email=')).toMatchObject({ email: null });
  expect(await json('admin users disable guest')).toMatchObject({ disabled: true });
  expect(await json('admin audit list --limit 1')).toMatchObject([{ action: 'user.update', target: 'guest' }]);
  expect((await run('admin audit export --action member.set')).stdout).toMatch(/^id,at,.*\n.*guest,developer\n$/);
});

test('a list goes on past one page', async () => {
  await Promise.all(Array.from({ length: 210 }, (_, n) => team.admin.ok('POST users', { username: `many-${n}` })));
  expect((await json('admin users list')).filter(({ username }) => username.startsWith('many-'))).toHaveLength(210);
});

test('an export ends quietly when its reader has gone', async () => {
  const env = { ...process.env, FARHAND_URL: team.url, FARHAND_TOKEN: ADMIN_TOKEN };
  const child = spawn(NODE, [FARHAND, 'admin', 'audit', 'export'], { env });
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [0, null]]);
});

test('a refusal names the cause, and fails the command', async () => {
  for (const [words, cause] of [
    ['admin tokens add nobody', 'There is no user "nobody"'],
    ['admin members remove some:project ..', '".." is not a name'],
    ['admin users list --url example', 'Start it with https://'],
  ]) {
    const { code, stdout, stderr } = await run(words);
    expect([code, stdout, stderr]).toEqual([78, '', expect.stringContaining(cause)]);
  }
});

test("on the server's machine the stored bootstrap token is found, and goes to no other address", async () => {
  const env = { XDG_STATE_HOME: folder(), FARHAND_TOKEN: undefined };
  const { url } = await startFarhand(['server', '--port', '0'], env);
  const list = (...flags: string[]) =>
    runFarhand(['admin', 'users', 'list', ...flags], { ...env, FARHAND_ADDR: new URL(url).host });
  expect((await list()).stdout).toBe('None.\n');
  expect((await list('--url', team.url)).stderr).toMatch(/No token was given.*admin-token/);
  expect((await list('--url', url, '--token-file', join(env.XDG_STATE_HOME, 'farhand/server/admin-token'))).code).toBe(
    0,
  );
});
