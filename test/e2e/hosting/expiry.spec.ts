// One server and one runner with their default terms, on a clock that only moves forward from case to case.
import { beforeAll, expect, test } from '@jest/globals';
import { existsSync, mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { movableClock, sweep, sweepsOf } from '../../support/clock.js';
import { query } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { repository } from '../../support/folders.js';
import { runFarhand } from '../../support/processes.js';
import { startRunner } from '../../support/product.js';
import { type Team, startTeam } from '../../support/team.js';
import { processesWith } from '../jobs/support.js';

const DAY = 86_400_000;
const clock = movableClock();
const dirs = { shop: repository({ 'a.txt': 'one\n' }), shed: repository({ 'a.txt': 'one\n' }) };
const side = repository({ 'a.txt': 'one\n' });

let team: Team;
let runner: Awaited<ReturnType<typeof startRunner>>;
let caller: Caller;
let forgotten, revived, closed, clean, dirty, goals, taskId;

async function goTo(day: number) {
  clock.setAhead(day * DAY);
  for (const one of [team, runner]) await sweep(one);
}
const dateIn = (days: number) => new Date(Date.now() + days * DAY).toISOString().slice(0, 10);
const kept = (pattern: RegExp) =>
  readdirSync(join(runner.data, 'runner/projects')).flatMap((state) =>
    ['undo', 'snapshots/baselines', 'sandbox/tmp', 'sandbox/home', 'sandbox/home/.cache', '']
      .map((part) => join(runner.data, 'runner/projects', state, part))
      .filter((dir) => existsSync(dir))
      .flatMap((dir) => readdirSync(dir).map((name) => join(dir, name)))
      .filter((path) => pattern.test(path)),
  );
const mountPoints = () =>
  kept(/sandbox$/)
    .map((sandbox) => join(sandbox, runner.data, 'runner/jobs/runs'))
    .flatMap((dir) => (existsSync(dir) ? readdirSync(dir) : []));
const of = (session, what: string) => kept(new RegExp(`${what}/${session.opened.session_id}`));
const listed = async ({ opened }) =>
  (await caller.ok('list_sessions', { project: 'shop' })).sessions.find(
    ({ session_ref }) => session_ref === opened.session_ref,
  );
const resume = () => caller.ok('work_on_project', { session_id: revived.opened.session_id, instruction: 'Go on' });
const storage = () => team.admin.ok('GET runners/workstation/storage');
const keyed = (tool: string, key: string, args: object) => caller.ok(tool, { idempotency_key: key, ...args });

beforeAll(async () => {
  team = await startTeam(clock.env);
  caller = await team.user('lead');
  const { token } = await team.token('lead', { kind: 'runner' });
  const policy = { allowed_roots: [...Object.values(dirs), side] };
  runner = await startRunner(team.url, dirs, { token, policy, max_sandbox_mb: 2 }, clock.env);

  const edited = async (project: string, path: string, args = {}) => {
    const session = await caller.session(project, args);
    await session.ok('write_project_file', { path, content: 'new\n' });
    return session;
  };
  [closed, revived] = [await edited('shop', 'c.txt'), await edited('shop', 'r.txt')];
  [clean, dirty] = [
    await caller.session('shed', { mode: 'worktree' }),
    await edited('shed', 'd.txt', { mode: 'worktree' }),
  ];
  await caller.ok('register_project', { client_id: 'workstation', id: 'side', name: 'side', path: side });
  await edited('side', 's.txt');
  await team.admin.ok('DELETE projects/agent:workstation:side');
  forgotten = await edited('shop', 'f.txt');

  // The first stored format left no mark on a closed session's log.
  await caller.ok('close_session', { session_id: closed.opened.session_id });
  rmSync(join(of(closed, 'undo')[0], 'closed'));
  mkdirSync(join(runner.data, 'runner/rescued'));
  writeFileSync(join(runner.data, 'runner/rescued/t1-0'), 'old');

  const fill = (path: string) => `head -c 3000000 /dev/zero > ${path}`;
  await caller.ok('run_shell', {
    project: 'shop',
    command: `mkdir -p ~/.cache; ${fill('~/.cache/built')}; ${fill('~/large')}`,
  });
  await caller.ok('run_shell', { project: 'shed', command: 'mkdir /tmp/old /tmp/fresh ~/notes; chmod 500 /tmp/old' });
  await caller.ok('run_script', { project: 'shed', language: 'sh', script: 'true' });
  // As if it had just been unpacked or moved there.
  utimesSync(kept(/tmp\/old$/)[0], new Date(Date.now() - 40 * DAY), new Date(Date.now() - 40 * DAY));

  const goal = async (key: string) =>
    (await keyed('create_goal', key, { title: key, objective: key })).goal.summary.goal_id;
  goals = { ended: await goal('ended'), active: await goal('active') };
  await keyed('update_goal', 'end', { goal_id: goals.ended, expected_revision: 1, lifecycle: 'cancelled' });
  const { agent_id } = await keyed('create_agent_identity', 'agent', { handle: 'builder', display_name: 'Builder' });
  taskId = (await keyed('create_agent_task', 'task', { title: 'Do it', instruction: 'Do it' })).task.task_id;
  const { attempt_ref } = await keyed('start_agent_task_attempt', 'start', {
    task_id: taskId,
    assignee_agent_id: agent_id,
  });
  await caller.ok('complete_agent_task_attempt', { attempt_ref, outcome: 'succeeded', completion_key: 'done' });
});

test('nothing is cleared from a sandbox that may have a program in it, and a log that no release reached is closed', async () => {
  await goTo(2);
  expect(kept(/built$|large$|tmp\/old$/)).toHaveLength(3);
  expect(mountPoints()).toHaveLength(1);
  await eventually(() => expect(existsSync(join(of(closed, 'undo')[0], 'closed'))).toBe(true));
  expect(existsSync(join(of(forgotten, 'undo')[0], 'closed'))).toBe(false);
});

test('a sandbox past its bound loses its caches, and its home only after the model and the owner were told', async () => {
  // A keeper leaves two seconds after its runner. Dialling its socket to ask would make it stay.
  const keepers = () => processesWith('keeper/main.js', runner.data);
  expect(keepers()).not.toEqual([]);
  await runner.stop();
  await eventually(() => expect(keepers()).toEqual([]));
  await runner.start();
  await eventually(() => expect(sweepsOf(runner)).toBe(1));
  expect(
    kept(/built$|large$|tmp\/(old|fresh)$/)
      .map((path) => path.split('/').at(-1))
      .sort(),
  ).toEqual(['fresh', 'large', 'old']);
  expect(mountPoints()).toEqual([]);
  const warning = `On ${dateIn(9)} the runner empties the home folder and /tmp of shop's sandbox`;
  expect((await storage()).warnings).toContainEqual(expect.stringContaining('the runner deletes rescued/t1-0'));
  expect((await resume()).storage).toContain(warning);
  const { steps } = JSON.parse(
    (await runFarhand(['doctor', '--config', runner.config, '--json'], { PATH: process.env.PATH })).stdout,
  );
  expect(steps.find(({ step }) => step === 'disk')).toMatchObject({
    status: 'warn',
    next: expect.stringContaining(warning),
    facts: { Sandboxes: expect.stringMatching(/^[34] MB$/), projects: expect.stringContaining(`${dirs.shop} 3 MB`) },
  });
});

test('an idle session is warned of a week ahead, however late the sweep, and a call keeps it open', async () => {
  await goTo(40);
  expect(await listed(forgotten)).toMatchObject({ lifecycle: 'active', closes_on: dateIn(47), deleted_on: dateIn(77) });
  expect(of(forgotten, 'baselines')).toHaveLength(1);
  expect(kept(/large$/)).toEqual([]);
  expect(kept(/notes$|tmp\/(old|fresh)$/)).toHaveLength(3);
  expect((await storage()).warnings).toContainEqual(
    expect.stringContaining(`From ${dateIn(47)} the runner deletes what has been unchanged for 30 days in /tmp`),
  );

  const resumed = await resume();
  expect(resumed.inbox).toMatchObject([
    { author: 'Farhand', message: expect.stringContaining(`closes on ${dateIn(47)}`) },
  ]);
  expect(resumed.storage).toContain("deleted what was in the home folder and /tmp of shop's sandbox");
  expect(await listed(revived)).not.toHaveProperty('closes_on');
  expect((await caller.session('shop')).opened).not.toHaveProperty('storage');
});

test('it is then closed, lets go of its snapshot, and says why', async () => {
  await goTo(48);
  expect(await listed(forgotten)).toMatchObject({ lifecycle: 'closed', deleted_on: dateIn(77) });
  expect([of(forgotten, 'baselines').length, of(revived, 'baselines').length]).toEqual([0, 1]);
  expect((await forgotten.call('undo_session_changes')).error).toContain('closed for lack of use');
  expect(existsSync(join(dirs.shop, 'f.txt'))).toBe(true);
  await revived.ok('undo_session_changes');
  expect(existsSync(join(dirs.shop, 'r.txt'))).toBe(false);
});

test('the runner has deleted what it announced, and names it', async () => {
  expect([of(closed, 'undo'), kept(/notes$|tmp\/old$/), readdirSync(join(runner.data, 'runner/rescued'))]).toEqual([
    [],
    [],
    [],
  ]);
  expect(kept(/last-use.json$/)).toHaveLength(4);
  const { deleted } = await storage();
  for (const what of ['rescued/t1-0', `sandbox of ${side}, which`, "shed's sandbox, after 30 days"])
    expect(deleted).toContainEqual(expect.stringContaining(what));
});

test('what was cleared works again', async () => {
  expect(
    (await caller.ok('run_shell', { project: 'shop', command: 'touch /tmp/a ~/b && echo fine' })).stdout_tail,
  ).toContain('fine');
  await caller.ok('register_project', { client_id: 'workstation', id: 'side', name: 'side', path: side });
  const session = await caller.session('side');
  expect(session.opened.storage).toContain('deleted the checkpoints, undo logs and sandbox');
  await session.ok('run_shell', { command: 'rm a.txt' });
  await session.ok('undo_session_changes');
  expect(existsSync(join(side, 'a.txt'))).toBe(true);
});

test('an ended goal or task and an unused worktree are announced, and what is unfinished stays', async () => {
  await goTo(61);
  const deletedOn = async (goal_id: string) => (await caller.ok('get_goal', { goal_id })).goal.summary.deleted_on;
  expect([await deletedOn(goals.ended), await deletedOn(goals.active)]).toEqual([dateIn(68), undefined]);
  expect((await caller.ok('read_agent_task', { task_id: taskId })).task.deleted_on).toBe(dateIn(68));
  const [cleanId, dirtyId] = [clean, dirty].map(({ opened }) => opened.resolved_project.split(':').at(-1));
  const { warnings } = await storage();
  const ofTmp = ['shop', 'side'].map(
    (name) =>
      `From ${dateIn(68)} the runner deletes what has been unchanged for 30 days in /tmp and /var/tmp of ${name}'s sandbox. Move what matters into the project.`,
  );
  expect(warnings).toEqual(expect.arrayContaining(ofTmp));
  expect(warnings.filter((warning) => !ofTmp.includes(warning))).toEqual([
    expect.stringMatching(`${dirtyId} has long been unused.*uncommitted changes`),
    expect.stringContaining(`On ${dateIn(68)} the runner removes the unused worktree ${cleanId}`),
  ]);

  await goTo(69);
  expect((await caller.call('get_goal', { goal_id: goals.ended })).error).toContain('long been unchanged is deleted');
  for (const table of ['tasks', 'task_attempts', 'goal_receipts'])
    expect(await query(team, `SELECT * FROM ${table}`)).toEqual([]);
  expect(readdirSync(join(runner.data, 'worktrees'))).toEqual([dirtyId]);
  await eventually(async () => expect(JSON.stringify(await caller.ok('list_projects'))).not.toContain(cleanId));
});

test("a deleted session's ref says so, and is never given again, even when it was the last", async () => {
  const last = await caller.session('shop');
  for (const day of [100, 108, 140, 141]) await goTo(day);
  expect(await query(team, 'SELECT id FROM sessions')).toEqual([]);
  const refs = await query(team, "SELECT number FROM short_refs WHERE kind = 's'");
  expect(refs.map(({ number }) => `~s${number}`)).toEqual([last.opened.session_ref]);
  expect(await query(team, 'SELECT key FROM projects WHERE retired')).toEqual([]);

  expect((await caller.session('shop')).opened.session_ref).toBe(`~s${refs[0].number + 1}`);
  for (const session of [forgotten, last])
    expect((await session.call('undo_session_changes')).error).toContain('unused for 60 days is deleted');
});

test('an active goal gets a year and a notice, and a change keeps it', async () => {
  await goTo(360);
  expect((await caller.ok('list_goals')).goals).toMatchObject([{ deleted_on: dateIn(367) }]);
  await keyed('checkpoint_goal', 'alive', { goal_id: goals.active, expected_revision: 1, summary: 'Still wanted' });
  await goTo(370);
  expect((await caller.ok('get_goal', { goal_id: goals.active })).goal.summary).not.toHaveProperty('deleted_on');
});
