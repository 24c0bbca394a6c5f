import { afterAll, beforeEach, expect, it } from '@jest/globals';
import { Logger } from '@nestjs/common';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resolveConfig } from '../config/load-config.js';
import { RunnerSettings } from '../config/runner-settings.js';
import { Grants } from '../programs/grants.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import { JobFiles } from './job-files.js';
import { JobGrants } from './job-grants.js';

const HOST = { hosts: ['example.com'] };
const top = realpathSync(mkdtempSync(join(tmpdir(), 'farhand-test-')));
afterAll(() => rmSync(top, { recursive: true }));
Logger.overrideLogger(['error']);

let dir: string;
let count = 0;
beforeEach(() => void (dir = mkdtempSync(join(top, 'case-'))));

/** The parts of a runner, started on this case's folder. */
async function start({ allow_asking = true, privatePaths = [] } = {}) {
  const file = { server_url: 'https://farhand.example.com', client_id: 'box', token: 'key', policy: { allow_asking } };
  const [dataDir, worktreesDir, skillsDir] = ['data', 'trees', 'skills'].map((name) => join(dir, name));
  const places = { dataDir, worktreesDir, skillsDir, privatePaths, credentials: [] };
  const config = await resolveConfig(RunnerSettings.parse(file), places);
  const projects = new ProjectRegistry(config);
  const [shop, tree, twig, other] = [['shop'], ['tree', 'shop'], ['twig', 'tree'], ['other']].map(([id, source]) =>
    projects.add({ id, path: id, allow_patch: true, worktree: source && { source } }, join(dir, id)),
  );
  const [grants, files] = [new Grants(config, projects), new JobFiles(config)];
  const jobs = new JobGrants(files, grants);

  /** Plans a script, whose paths hold its job's id. */
  const plan = async ({ project = shop, script = 'echo', input = 'in', folder = '.', ...changes } = {}) => {
    const jobId = `job${++count}`;
    await files.create(jobId, { 'script.sh': script }, input);
    const command = { argv: ['sh', join(files.scratchDir(jobId), 'script.sh')] };
    const order = { jobId, command, cwd: join(project.root, folder), env: {}, stdin: 'file', ...changes };
    return { order, access: await jobs.accessFor(project, order), ...jobs.commandOf(project, jobId) };
  };
  const grant = (access, { project = shop, digest = undefined, expiresAt = undefined } = {}) =>
    grants.add(project, {
      ...{ id: `grant${++count}`, access, grantedBy: 'lead', grantedAt: 1 },
      command: digest && { digest, label: 'script' },
      once: expiresAt && { root: project.root, expiresAt },
    });
  return { grants, jobs, plan, grant, shop, tree, twig, other };
}

const inAnHour = () => Date.now() + 3_600_000;

it('a rerun has the same digest, also in a worktree, and any other difference gives another', async () => {
  const { plan, tree } = await start();
  const { digest } = await plan();
  expect([(await plan({ timeoutSecs: 5 })).digest, (await plan({ project: tree })).digest]).toEqual([digest, digest]);
  const digests = new Set([digest]);
  const differences = [
    ...[{ script: 'echo ' }, { input: '' }, { stdin: 'closed' }, { stdin: 'interactive' }, { folder: 'sub' }],
    ...[{ env: { A: 'b' } }, { pythonPath: '/lib' }, { command: { argv: ['a b'] } }, { command: { argv: ['a', 'b'] } }],
    ...[{}, { login: true }, { program: 'sh' }].map((how) => ({ command: { shell: 'a b', ...how } })),
  ];
  for (const difference of differences) digests.add((await plan(difference)).digest);
  expect(digests.size).toBe(differences.length + 1);
});

it('records all that a job runs, for its own project, unless nobody could read it all', async () => {
  const { plan, jobs, shop, other } = await start();
  const { texts, order } = await plan({ command: { argv: ['echo', "it's", 'a b', ''] }, env: { A: 'b' } });
  expect(texts).toEqual({
    Command: String.raw`echo 'it'\''s' 'a b' ''`,
    'Its file script.sh': 'echo',
    'In the folder': shop.root,
    'With the variables': 'A=b',
    'Its input': 'in',
  });
  expect(jobs.commandOf(other, order.jobId)).toBeUndefined();
  expect((await plan({ stdin: 'interactive' })).texts).toHaveProperty('Its input is open');
  expect((await plan({ input: 'x'.repeat(200_000) })).texts).toBeUndefined();
});

it('a grant for one run goes to one job of that command in that folder, even across a restart', async () => {
  const { plan, grant, grants, shop, tree } = await start();
  await grant(HOST, { digest: (await plan()).digest, expiresAt: inAnHour() });
  expect([
    grants.lasting(shop),
    (await plan({ script: 'other' })).access,
    (await plan({ project: tree })).access,
  ]).toEqual([{}, {}, {}]);

  const restarted = await start();
  const rivals = await Promise.all([restarted.plan(), restarted.plan()]);
  expect(rivals.map(({ access }) => access)).toEqual(expect.arrayContaining([HOST, {}]));
  const last = await start();
  const { order } = rivals.find(({ access }) => access.hosts);
  expect([await last.jobs.accessFor(last.shop, order), (await last.plan()).access]).toEqual([HOST, {}]);
});

it('a grant for one run ends at its time', async () => {
  const { plan, grant, grants, shop } = await start();
  await grant(HOST, { digest: (await plan()).digest, expiresAt: Date.now() - 1 });
  expect([(await plan()).access, grants.list(shop)]).toEqual([{}, []]);
});

it('a lasting grant for one command goes to each run of it, and to nothing else', async () => {
  const { plan, grant, grants, shop, tree, other } = await start();
  await grant({ unconfined: true }, { digest: (await plan()).digest });
  for (const project of [shop, shop, tree]) expect((await plan({ project })).access).toEqual({ unconfined: true });
  expect([grants.lasting(shop), (await plan({ input: 'x' })).access, (await plan({ project: other })).access]).toEqual([
    {},
    {},
    {},
  ]);
});

it('a project and its worktrees share their grants, and each is told of a change', async () => {
  const { grant, grants, shop, tree, twig, other } = await start();
  const told = [];
  grants.changed.subscribe(({ id }) => told.push(id));
  await grant(HOST);
  await grant({ ...HOST, env: ['A'] }, { project: twig });
  const all = { ...HOST, env: ['A'] };
  expect([shop, tree, twig, other].map((project) => grants.lasting(project))).toEqual([all, all, all, {}]);
  await grants.withdraw(tree, grants.list(shop)[1].id);
  expect([grants.lasting(shop), told]).toEqual([HOST, Array(3).fill(['shop', 'tree', 'twig']).flat()]);
});

it("a path stays closed while a link stands in it, or once it holds Farhand's files", async () => {
  const { grant, grants, shop } = await start();
  const [kept, swapped, below, dangling] = ['kept', 'swapped', 'swapped/below', 'dangling'].map((name) =>
    join(dir, name),
  );
  const paths = [kept, swapped, below, dangling];
  await grant({ read: paths, write: paths });
  expect(grants.lasting(shop)).toEqual({ read: paths, write: paths });
  mkdirSync(kept);
  symlinkSync(kept, swapped);
  symlinkSync(join(dir, 'nowhere'), dangling);
  expect(grants.lasting(shop)).toEqual({ read: [kept], write: [kept] });
  const moved = await start({ privatePaths: [join(kept, 'key')] });
  expect(moved.grants.lasting(moved.shop)).toEqual({});
});

it('without allow_asking, stored grants open nothing and new ones are refused', async () => {
  const first = await start();
  await first.grant(HOST);
  await first.grant(HOST, { digest: (await first.plan()).digest });
  const { grants, grant, plan, shop } = await start({ allow_asking: false });
  expect([grants.lasting(shop), (await plan()).access, grants.list(shop).length]).toEqual([{}, {}, 2]);
  await expect(grant(HOST)).rejects.toThrow('does not take requests');
});

it('a damaged file opens nothing, and a full one takes no more', async () => {
  const first = await start();
  await first.grant(HOST);
  writeFileSync(join(first.shop.stateDir, 'grants.json'), '{"format":1,"gra');
  const { grants, grant, shop } = await start();
  expect(grants.lasting(shop)).toEqual({});
  await Promise.all(Array.from({ length: 100 }, () => grant(HOST)));
  await expect(grant(HOST)).rejects.toThrow('The project has 100 grants');
});
