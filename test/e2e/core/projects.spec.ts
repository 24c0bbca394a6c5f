import { beforeAll, expect, test } from '@jest/globals';
import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folder, writeFiles } from '../../support/folders.js';
import { connect, startRunner, startServer } from '../../support/product.js';

let server, caller, runner, home;
const client_id = 'workstation';

beforeAll(async () => {
  home = folder({ 'frozen/src/a.txt': 'x', 'app/.git/config': '', '.ssh/config': '' });
  server = await startServer();
  ({ caller } = server);
  const projects = [{ id: 'frozen', path: join(home, 'frozen'), allow_patch: false }];
  runner = await startRunner(server.url, {}, { projects, policy: { allowed_roots: [home] } });
});

const made = (name) => (writeFiles(home, { [`${name}/a.txt`]: name }), join(home, name));
const entry = (id, path, more = {}) => ({ client_id, id, name: id, path, ...more });
const read = async (project) =>
  (await caller.ok('read_files', { project, items: [{ path: 'a.txt' }] })).items[0].output.text;

test('a registered folder is served at once and after a restart, with its text intact', async () => {
  const description = 'Café "quoted"\n[policy]';
  const { project, project_ref } = await caller.ok('register_project', entry('site', made('site'), { description }));
  expect(await read(project)).toBe('site');
  await runner.stop();
  await runner.start();
  expect(await read(project_ref)).toBe('site');
  expect((await caller.ok('list_projects', { query: 'CAFE\u0301' })).projects).toEqual([
    { id: project, project_ref, description },
  ]);
});

test('with no allowed roots, tools add projects only inside those that are served', async () => {
  const HOME = folder({ 'shop/web/a.txt': 'web', 'taxes/a.txt': 'private' });
  const listed = folder({ 'a.txt': 'listed' });
  const registry = folder({ 'listed.toml': `id = "listed"\npath = "${listed}"\nmade_by_tool = true\n` });
  const settings = { client_id: 'plain', project_registry_dir: registry, policy: { allowed_roots: [] } };
  const plain = await startRunner(server.url, { shop: join(HOME, 'shop') }, settings, { HOME });
  const at = (path) => entry('added', join(HOME, path), { client_id: 'plain' });
  for (const path of ['taxes', '.'])
    expect((await caller.fails('register_project', at(path))).error_kind).toBe('path_not_allowed');
  expect(await read((await caller.ok('register_project', at('shop/web'))).project)).toBe('web');
  expect(await read('agent:plain:listed')).toBe('listed');

  await plain.stop();
  renameSync(join(HOME, 'shop/web'), join(HOME, 'shop/moved'));
  symlinkSync(join(HOME, 'taxes'), join(HOME, 'shop/web'));
  await plain.start();
  expect((await caller.fails('list_project_files', { project: 'agent:plain:added' })).error_kind).toBe(
    'unknown_project',
  );
});

test('only folders inside the allowed roots can be registered, and no secret place', async () => {
  symlinkSync(folder(), join(home, 'way-out'));
  const refusal = async (path) => (await caller.fails('register_project', entry('refused', path))).error_kind;
  expect(await refusal(folder())).toBe('path_not_allowed');
  expect(await refusal(join(home, 'way-out'))).toBe('path_not_allowed');
  expect(await refusal(`${home}/..`)).toBe('path_not_allowed');
  expect(await refusal('app')).toBe('invalid_path');
  expect(await refusal(join(home, 'absent'))).toBe('not_directory');
  expect(await refusal(join(home, 'app/.git'))).toBe('sensitive_path');
  expect(await refusal(join(home, '.ssh'))).toBe('sensitive_path');
});

test('an id is replaced only on request, and its old ref does not follow', async () => {
  const { project_ref } = await caller.ok('register_project', entry('moving', made('before')));
  expect((await caller.fails('register_project', entry('moving', made('after')))).error_kind).toBe('project_exists');
  await caller.ok('register_project', entry('moving', made('after'), { overwrite: true }));
  expect(await read('moving')).toBe('after');
  expect((await caller.fails('list_project_files', { project: project_ref })).error_kind).toBe('unknown_project');
});

test("no tool lifts the owner's read-only setting", async () => {
  const [{ revision }] = (await caller.ok('list_projects', { project: 'frozen' })).projects;
  const refusals = [
    await caller.fails('register_project', entry('frozen', join(home, 'frozen'), { overwrite: true })),
    await caller.fails('unregister_project', { project: 'frozen', expected_revision: revision }),
    await caller.fails('create_project', entry('inside', join(home, 'frozen/new'))),
  ];
  expect(await caller.ok('register_project', entry('thawed', join(home, 'frozen/src')))).toMatchObject({
    read_only: true,
  });
  for (const project of ['frozen', 'thawed']) {
    refusals.push(
      await caller.fails('edit_project_files', { project, changes: [{ kind: 'create', path: 'b.txt', content: '' }] }),
    );
  }
  expect(refusals.map(({ error_kind }) => error_kind)).toEqual(Array(5).fill('permission_denied'));
});

test('create_project makes a folder, and takes over none that has files', async () => {
  const path = join(home, 'new/service');
  const { project } = await caller.ok('create_project', entry('service', path, { template: 'basic', git_init: true }));
  expect(readFileSync(join(path, 'README.md'), 'utf8')).toBe('# service\n');
  expect((await caller.session(project)).opened.workspace).toMatchObject({
    status: 'dirty',
    dirty_paths: ['README.md'],
  });

  expect(
    (await caller.fails('create_project', entry('full', made('full'), { adopt_existing_empty: true }))).error,
  ).toContain('not empty');
  mkdirSync(join(home, 'empty'));
  expect((await caller.fails('create_project', entry('empty', join(home, 'empty')))).error).toContain(
    'adopt_existing_empty',
  );
  await caller.ok('create_project', entry('empty', join(home, 'empty'), { adopt_existing_empty: true }));
});

test('unregister_project needs the current revision, and deletes no file', async () => {
  const path = made('leaving');
  const { project, revision } = await caller.ok('register_project', entry('leaving', path));
  expect((await caller.fails('unregister_project', { project, expected_revision: 'old' })).error_kind).toBe(
    'stale_project_revision',
  );
  await caller.ok('unregister_project', { project, expected_revision: revision });
  expect((await caller.fails('list_project_files', { project })).error_kind).toBe('unknown_project');
  expect(existsSync(join(path, 'a.txt'))).toBe(true);
});

test('client_id and path open a session on a folder, registering it once', async () => {
  const open = async (path) =>
    (await caller.ok('work_on_project', { client_id, path, instruction: 'Look' })).resolved_project;
  expect(await open(made('one/Mon été'))).toBe('agent:workstation:Mon-ete');
  expect(await open(`${made('one/Mon été')}/`)).toBe('agent:workstation:Mon-ete');
  expect(await open(made('two/Mon été'))).toBe('agent:workstation:Mon-ete-2');
  expect(
    (await caller.fails('work_on_project', { client_id: 'absent', path: home, instruction: 'Look' })).error_kind,
  ).toBe('unknown_agent');
});

test('a folder that was swapped for a link is not followed, and a missing one does not stop the runner', async () => {
  const path = made('swapped');
  const { project } = await caller.ok('register_project', entry('swapped', path));
  renameSync(path, `${path}-away`);
  symlinkSync(folder({ 'a.txt': 'elsewhere' }), path);
  expect((await caller.fails('list_project_files', { project })).error_kind).toBe('project_unavailable');
  await runner.stop();
  await runner.start();
  expect(runner.projects).not.toContain(project);
  expect(runner.log()).toContain('swapped.toml');
});

test('a bare id that two runners serve is ambiguous, and connect allows no root but its folder', async () => {
  const elsewhere = folder({ 'twice/a.txt': 'laptop' });
  await caller.ok('register_project', entry('twice', made('twice')));
  await connect(server.url, join(elsewhere, 'twice'));
  expect(await caller.fails('list_project_files', { project: 'twice' })).toMatchObject({
    error_kind: 'ambiguous_project',
    candidates: expect.arrayContaining(['agent:laptop:twice', 'agent:workstation:twice']),
  });
  expect((await caller.fails('register_project', entry('up', elsewhere, { client_id: 'laptop' }))).error_kind).toBe(
    'path_not_allowed',
  );
});
