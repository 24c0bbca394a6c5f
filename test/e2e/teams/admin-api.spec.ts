import { beforeAll, describe, expect, test } from '@jest/globals';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Caller } from '../../support/caller.js';
import { stored } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { folder } from '../../support/folders.js';
import { ADMIN_TOKEN, startRunner } from '../../support/product.js';
import { type Team, api, startTeam } from '../../support/team.js';

let team: Team;
let admin: Team['admin'];
const statusOf = async (token: string) => (await new Caller(team.url, token).rpc('tools/list')).status;

beforeAll(async () => {
  team = await startTeam();
  admin = team.admin;
});

describe('input', () => {
  test.each([
    [{}, 'username is missing'],
    [{ username: 'two words' }, 'username must be a letter or digit'],
    [{ username: 'zoë' }, 'a-z'],
    [{ username: 7 }, 'username must be'],
    [{ username: 'a', role: null }, 'role must be one of the following values: user, admin'],
    [{ username: 'a', email: 'nobody' }, 'email must be an email'],
    [{ username: 'a', admin: true }, '"admin" is not a field here'],
    [{ username: { nested: 'a' } }, 'plain values'],
    [['a'], 'a JSON object'],
  ])('a new user of %j is refused with the cause', async (body, cause) => {
    expect(await admin.fails('POST users', body)).toEqual([400, 'invalid_arguments', expect.stringContaining(cause)]);
  });

  test.each([
    ['GET users?limit=0', 'limit must not be less than 1'],
    ['GET users?limit=201', 'limit must not be greater than 200'],
    ['GET users?limit=many', 'limit must be an integer'],
    ['GET users?cursor=abc', 'not a cursor'],
    ['GET tokens?all=maybe', 'all must be a boolean'],
    ['GET audit?since=2030-02-30', 'since must be a UTC day'],
    ['GET audit?since=2030-02-01T09:00', 'with its zone'],
    ['GET audit?who=me', '"who" is not a field here'],
  ])('%s is refused with the cause', async (request, cause) => {
    expect(await admin.fails(request)).toEqual([400, 'invalid_arguments', expect.stringContaining(cause)]);
  });

  test('a body over the limit is refused, naming the limit', async () => {
    const refusal = await admin.fails('POST users', { username: 'a'.repeat(50_000) });
    expect(refusal).toEqual([413, 'too_large', expect.stringContaining('48 KiB')]);
  });
});

describe('users', () => {
  test('a name or an email is the same however it is typed, and is taken once', async () => {
    const added = await admin.ok('POST users', { username: ' Typed ', email: 'Typed@Example.com' });
    expect(added).toMatchObject({ username: 'typed', role: 'user', email: 'typed@example.com', disabled: false });
    for (const body of [
      { username: 'TYPED' },
      { username: 'other', email: 'typed@example.com' },
      { username: 'bootstrap' },
    ])
      expect((await admin.fails('POST users', body)).slice(0, 2)).toEqual([409, 'already_exists']);
    expect(await admin.ok('PATCH users/Typed', { role: 'admin' })).toMatchObject({ role: 'admin', email: added.email });
    expect(await admin.ok('PATCH users/typed', { email: null })).toMatchObject({ role: 'admin', email: null });
    expect((await admin.fails('PATCH users/nobody', {})).slice(0, 2)).toEqual([404, 'not_found']);
  });

  test('pages hold every user once, though users are added between them', async () => {
    for (const n of [1, 2, 3, 4, 5]) await admin.ok('POST users', { username: `page-${n}` });
    const names: string[] = [];
    for (let query = ''; ;) {
      const { items, next_cursor } = await admin.ok(`GET users?limit=2${query}`);
      names.push(...items.map(({ username }) => username));
      if (!next_cursor) break;
      await admin.ok('POST users', { username: `0-early-${names.length}` });
      query = `&cursor=${next_cursor}`;
    }
    expect(names.filter((name) => name.startsWith('page-'))).toEqual([1, 2, 3, 4, 5].map((n) => `page-${n}`));
  });

  test('an admin administers only while they are one, and cannot lock themselves out', async () => {
    await admin.ok('POST users', { username: 'chief', role: 'admin' });
    const { token, scopes } = await team.token('chief');
    const chief = api(`${team.url}/api/admin`, token);
    expect([scopes, (await chief.send('GET users')).status, await statusOf(token)]).toEqual([['admin'], 200, 403]);
    expect((await chief.fails('PATCH users/chief', { disabled: true }))[2]).toContain('lock you out');
    await admin.ok('PATCH users/chief', { role: 'user' });
    expect(await chief.fails('GET users')).toEqual([
      403,
      'permission_denied',
      expect.stringContaining('no longer an admin'),
    ]);
  });
});

describe('tokens', () => {
  beforeAll(() => admin.ok('POST users', { username: 'holder' }));

  test('one is shown once, stored hashed, and listed with its last use', async () => {
    const { id, token, expires_at } = await team.token('holder', { name: 'editor', expires_in_days: 2 });
    const row = async () => (await admin.ok('GET tokens?username=holder')).items.find((item) => item.id === id);
    expect(await row()).toMatchObject({ name: 'editor', status: 'active', last_used_at: null });
    expect(Math.round((Date.parse(expires_at) - Date.now()) / 3_600_000)).toBe(48);
    expect(await statusOf(token)).toBe(200);
    expect((await row()).last_used_at).toMatch(/^\d{4}-/);
    expect(JSON.stringify(await row())).not.toContain(token);
    expect(await stored(team)).not.toContain(token);
  });

  test.each([
    [{ scopes: [] }, 'can do nothing'],
    [{ scopes: ['root'] }, 'each value in scopes must be one of'],
    [{ scopes: 'job:run' }, 'scopes must be an array'],
    [{ scopes: ['admin'] }, 'holder is not an admin'],
    [{ client_id: 'box' }, 'is for a runner token'],
    [{ kind: 'runner', scopes: ['job:run'] }, 'has no scopes'],
    [{ expires_in_days: 0.5 }, 'must be an integer'],
    [{ name: 'two\nlines' }, 'one line'],
  ])('terms of %j are refused', async (terms, cause) => {
    expect((await admin.fails('POST tokens', { username: 'holder', ...terms }))[2]).toContain(cause);
  });

  test('rotation keeps the terms, and ends the old token at once or after its grace', async () => {
    const first = await team.token('holder', { scopes: ['project:read'] });
    const second = await admin.ok(`POST tokens/${first.id}/rotate`);
    const third = await admin.ok(`POST tokens/${second.id}/rotate`, { grace_minutes: 5 });
    expect(third).toMatchObject({ scopes: ['project:read'], expires_at: null });
    expect(await Promise.all([first, second, third].map(({ token }) => statusOf(token)))).toEqual([401, 200, 200]);
    const { items } = await admin.ok('GET tokens?username=holder&all=true');
    expect(items.find(({ id }) => id === first.id).status).toBe('revoked');
    expect(items.find(({ id }) => id === second.id).expires_at).not.toBeNull();
    expect((await admin.fails(`POST tokens/${first.id}/rotate`))[2]).toContain('That token is revoked');
  });

  test('a token given in place of its id is neither echoed nor recorded', async () => {
    const { token } = await team.token('holder');
    expect((await admin.fails(`DELETE tokens/${token}`))[2]).toMatch(/^That is a token, not its id/);
    expect(JSON.stringify(await team.audit())).not.toContain(token.slice(7));
  });
});

describe('projects and runners', () => {
  let builder: Caller;
  let root: string;
  const read = async (project: string) =>
    (await builder.call('read_files', { project, items: [{ path: 'a.txt' }] })).output.error_kind;
  const listed = async (query = '') =>
    (await admin.ok(`GET projects?username=builder${query}`)).items.map(({ id }) => id);

  beforeAll(async () => {
    builder = await team.user('builder');
    root = folder({ 'shop/a.txt': 'one\n', 'blog/a.txt': 'two\n' });
    const { token } = await team.token('builder', { kind: 'runner', client_id: 'workstation' });
    await startRunner(team.url, { shop: join(root, 'shop') }, { token, policy: { allowed_roots: [root] } });
  });

  test("a folder within the runner's roots is registered, and removed without touching it", async () => {
    const outside = await admin.fails('POST projects', { runner: 'workstation', id: 'away', path: folder() });
    expect(outside[1]).toBe('path_not_allowed');
    const blog = await admin.ok('POST projects', { runner: 'workstation', id: 'blog', path: join(root, 'blog') });
    expect(blog).toMatchObject({ id: 'agent:workstation:blog', owner: 'builder', online: true, status: 'active' });
    expect(await read('blog')).toBeUndefined();
    await admin.ok(`DELETE projects/${blog.key}`);
    expect([await read('blog'), await listed()]).toEqual(['unknown_project', ['agent:workstation:shop']]);
    expect(existsSync(join(root, 'blog/a.txt'))).toBe(true);
  });

  test("disabling or removing a project from the runner's own file holds until an admin brings it back", async () => {
    const shop = 'projects/agent:workstation:shop';
    await admin.ok(`PATCH ${shop}`, { disabled: true });
    expect([await read('shop'), (await builder.ok('list_projects')).projects]).toEqual(['permission_denied', []]);
    const again = { client_id: 'workstation', id: 'again', name: 'again', path: join(root, 'shop') };
    expect([(await builder.call('register_project', again)).success, await read('again')]).toEqual([
      false,
      'permission_denied',
    ]);
    await admin.ok('DELETE projects/agent:workstation:again');
    await admin.ok(`DELETE ${shop}`);
    expect([await read('shop'), await listed(), await listed('&status=removed')]).toEqual([
      'permission_denied',
      [],
      ['agent:workstation:shop'],
    ]);
    await admin.ok(`PATCH ${shop}`, { disabled: false });
    expect(await read('shop')).toBeUndefined();
  });

  test('removing a runner revokes its token, drops its link and retires its projects', async () => {
    const runner = await team.runner('builder', 'spare');
    const { items } = await admin.ok('GET runners?username=builder');
    expect(items.map(({ client_id, online }) => [client_id, online])).toEqual([
      ['spare', true],
      ['workstation', true],
    ]);
    await admin.ok(`DELETE runners/${items[0].id}`);
    await eventually(() => expect(runner.log()).toContain('This token is revoked'));
    expect(await read(runner.project)).toBe('unknown_project');
    expect((await admin.ok('GET runners?username=builder')).items).toHaveLength(1);
  });

  test('where two owners use the same id, the key tells their projects apart', async () => {
    await team.user('twin');
    const { token } = await team.token('twin', { kind: 'runner' });
    await startRunner(team.url, { shop: folder() }, { token });
    const { status, body } = await admin.send('GET projects/agent:workstation:shop/members');
    expect([status, body.output.candidates.length]).toEqual([409, 2]);
    const [{ key }] = (await admin.ok('GET projects?username=twin')).items;
    expect((await admin.ok(`GET projects/${key}/members`)).items).toEqual([
      { username: 'twin', role: 'maintainer', is_owner: true },
    ]);
    expect((await admin.fails('DELETE runners/workstation'))[2]).toContain('Several owners');
  });
});

test('the OpenAPI document describes each field as the route checks it', async () => {
  const { paths } = await api(team.url).ok('GET api/admin/openapi.json');
  const { requestBody, responses } = paths['/api/admin/tokens'].post;
  const { schema } = requestBody.content['application/json'];
  expect(schema.required).toEqual(['username']);
  expect(schema.properties).toMatchObject({
    kind: { enum: ['user', 'runner'] },
    scopes: { type: 'array', items: { enum: expect.arrayContaining(['job:run']) } },
    expires_in_days: { type: 'integer', minimum: 1, maximum: 3650 },
  });
  const answered = Object.keys(await team.token('holder'));
  expect(Object.keys(responses[200].content['application/json'].schema.properties).sort()).toEqual(answered.sort());
  expect(paths['/api/admin/projects/{project}/members'].get.parameters.map(({ name }) => name)).toEqual([
    'project',
    'limit',
    'cursor',
  ]);
  expect(JSON.stringify(paths)).not.toContain(ADMIN_TOKEN);
});
