import { beforeAll, expect, test } from '@jest/globals';
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { age, query } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { folder, writeFiles } from '../../support/folders.js';
import { startRunner } from '../../support/product.js';
import { reviewing } from '../../support/reviewing.js';
import { type Team, startTeam } from '../../support/team.js';
import { signedIn } from '../../support/visitor.js';
import { activity, checkpoint, option, workflow } from '../workflows/press.js';
import { finished } from '../validation/workbench.js';

const DAY = 86_400_000;
let team: Team;
let caller: Caller;
let runner: Awaited<ReturnType<Team['runner']>>;
let project: string;
let dir: string;

/** A server sweeps at its start, before any runner is back. */
const restart = async () => {
  await team.start();
  await eventually(() => caller.ok('list_project_files', { project }));
};
/** As if each idle session had been warned as soon as it could be. */
const warnIdle = () =>
  query(
    team,
    `UPDATE sessions SET "warnedAt" = "lastActiveAt" + ${23 * DAY} WHERE "lastActiveAt" < ${Date.now() - 23 * DAY}`,
  );
const baselines = () =>
  readdirSync(runner.data, { recursive: true, encoding: 'utf8' })
    .filter((path) => /baselines\/.*json$/.test(path))
    .map((path) => basename(path, '.json'));

const holders = async (table: string) =>
  (await query(team, `SELECT DISTINCT "sessionId" FROM ${table} WHERE "sessionId" IS NOT NULL`))
    .map(({ sessionId }) => sessionId)
    .sort();
const tablesWithSessions = async () => {
  const sql = process.env.TEST_POSTGRES
    ? "SELECT table_name AS name FROM information_schema.columns WHERE column_name = 'sessionId'"
    : "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = 'sessionId'";
  return (await query(team, sql)).map(({ name }) => name);
};

beforeAll(async () => {
  team = await startTeam({ FARHAND_SESSION_RETENTION_DAYS: '30', FARHAND_AUDIT_RETENTION_DAYS: '90' });
  caller = await team.user('lead');
  runner = await team.runner('lead', 'box');
  ({ project, dir } = runner);
});

test('an old session is deleted with all that is its, and the audit has its own term', async () => {
  const lead = await signedIn(team, 'lead');
  const setPolicy = (edits: string) => team.admin.ok(`PATCH projects/${project}/policy`, { edits });
  const work = async (title: string) => {
    writeFiles(dir, {
      '.farhand/checks.toml': '[checks.unit]\ncommand = "true"\n',
      '.farhand/workflows/ours/workflow.yaml': workflow('ours', { title }),
    });
    const session = await caller.session(project, { workflow: 'fix-bug' });
    await session.ok('workflow_step');
    const id = session.opened.session_id;
    await session.ok('run_shell', { command: `touch ${id}.md` });
    writeFiles(dir, { '.farhand/checks.toml': `[checks.unit]\ncommand = "true ${title}"\n` });
    expect((await finished(session, { check: 'unit' })).success).toBe(true);
    await session.ok('show_changes', { since: 'session', include_diff: true });
    const { revise, get, done, accept } = reviewing(lead, id);
    await revise();
    await done('clear', { keys: (await get()).evidence.departures.map(({ key }) => key) });
    await done('comments', { path: `${id}.md`, side: 'after', line: 1, end_line: 1, quote: '', text: 'Empty?' });
    await accept();
    await done('request-changes', { message: 'Not yet.' });
    await setPolicy('ask');
    await session.fails('write_project_file', { path: 'parked.txt', content: 'a' });
    await setPolicy('auto');
    await session.ok('finish_coding_task', { outputs: [`${id}.md`] });
    const { job_id } = await session.ok('run_job', { command: 'sleep 60' });
    await session.ok('wait_for_job_terminal', { job_id, idempotency_key: id });
    await caller.ok('stop_job', { job_id, confirm: true });
    return id;
  };
  const [old, recent] = [await work('Old'), await work('Recent')];
  // The row is written here, so that this spec needs no browser.
  for (const id of [old, recent])
    await query(
      team,
      `INSERT INTO screenshots (id, "sessionId", caption, url, fingerprint, data, "takenAt") VALUES ('${id}', '${id}', '', '', '', '', 0)`,
    );
  // A new table that names sessions fails here until it is filled above, and below until its domain expires it.
  const owned = (await tablesWithSessions()).filter((table) => table !== 'audit_entries');
  for (const table of owned) expect([table, await holders(table)]).toEqual([table, [old, recent].sort()]);
  await team.stop();
  await age(team, 'sessions', 'lastActiveAt', 31 * DAY, `id = '${old}'`);
  for (const [table, column] of [
    ['workflow_runs', 'updatedAt'],
    ['session_messages', 'createdAt'],
    ['review_decisions', 'decidedAt'],
    ['review_comments', 'createdAt'],
  ])
    await age(team, table, column, 31 * DAY, `"sessionId" = '${old}'`);
  await age(team, 'audit_entries', 'at', 31 * DAY);
  await age(team, 'audit_entries', 'at', 60 * DAY, "action = 'user.create'");
  await warnIdle();
  await restart();
  await eventually(async () => expect((await caller.ok('list_sessions', { project })).count).toBe(1));
  await eventually(async () =>
    expect(await query(team, 'SELECT files FROM workflow_sources')).toEqual([
      { files: expect.stringContaining('Recent') },
    ]),
  );
  for (const table of owned) expect([table, await holders(table)]).toEqual([table, [recent]]);
  for (const table of ['workflow_events', 'workflow_contexts'])
    expect(await query(team, `SELECT DISTINCT "runId" FROM ${table}`)).toHaveLength(1);
  await eventually(async () => expect(await team.audit({ action: 'user.create' })).toEqual([]));
  expect(await holders('audit_entries')).toEqual([old, recent].sort());
  await eventually(() => expect(baselines()).toEqual([recent]));
  await eventually(async () => expect(await query(team, 'SELECT id FROM unreleased_baselines')).toEqual([]));
});

test('what is still in use stays: a session by its run or a review, and the work that needs a second person', async () => {
  const [other, person] = [await team.user('other'), await signedIn(team, 'other')];
  await team.grant(project, 'other', 'developer');
  await team.admin.ok(`PATCH projects/${project}/policy`, { second_person: true });
  const open = async () => (await caller.session(project)).opened.session_id;
  const [running, reviewed, idle] = [await open(), await open(), await open()];
  await caller.at('/mcp/workflows').ok('start_session', { workflow_id: 'review-change', session_id: running });
  for (const path of ['b.txt', 'c.txt']) await other.ok('write_project_file', { project, path, content: 'b' });
  const { review, revise, done } = reviewing(person, reviewed);
  await revise();
  await done('request-changes', { message: 'Not yet.' });

  await team.stop();
  await age(team, 'sessions', 'lastActiveAt', 100 * DAY);
  await age(team, 'sessions', 'createdAt', 100 * DAY);
  await age(team, 'audit_entries', 'at', 100 * DAY);
  await warnIdle();
  await restart();
  await eventually(async () =>
    expect(await team.audit({ actor: 'other' })).toMatchObject([
      { action: 'tool.write_project_file', target: 'c.txt' },
    ]),
  );
  const kept = (await query(team, 'SELECT id FROM sessions')).map(({ id }) => id);
  expect([running, reviewed, idle].map((id) => kept.includes(id))).toEqual([true, true, false]);
  expect((await review()).cannot_accept).toContain('second person');
});

test('the work that a run on no session holds still needs a second person once the audit has expired', async () => {
  const signOff = activity('sign', { steps: [checkpoint('ship', [option('yes')], { answeredBy: 'person' })] });
  writeFiles(dir, {
    '.farhand/workflows/release/workflow.yaml': workflow('release', { initialActivity: 'sign' }),
    '.farhand/workflows/release/activities/01-sign.yaml': signOff,
  });
  const [helper, person] = [await team.user('helper'), await signedIn(team, 'helper')];
  await team.grant(project, 'helper', 'developer');
  await team.admin.ok(`PATCH projects/${project}/policy`, { second_person: true });
  const flows = caller.at('/mcp/workflows');
  const { session_index } = await flows.ok('start_session', { workflow_id: 'release', project });
  await helper.ok('write_project_file', { project, path: 'd.txt', content: 'd' });
  await flows.ok('next_activity', { session_index, activity_id: 'sign' });
  await flows.ok('yield_checkpoint', { session_index, checkpoint_id: 'ship' });

  await team.stop();
  await age(team, 'workflow_runs', 'createdAt', 200 * DAY, `id = '${session_index}'`);
  await age(team, 'audit_entries', 'at', 200 * DAY, "actor = 'helper'");
  await restart();
  await eventually(async () => expect(await team.audit({ actor: 'helper' })).toMatchObject([{ target: 'd.txt' }]));
  expect((await person.api.ok(`GET console/workflows/${session_index}`)).checkpoint.cannotAnswer).toContain(
    'second person',
  );
});

test('a task that nobody has looked at still ends as its job did', async () => {
  const { token } = await team.token('lead', { kind: 'runner' });
  await startRunner(
    team.url,
    { shop: folder() },
    { token, coding_agents: [{ id: 'slow', command: ['sleep', '0.3'] }] },
  );
  const keyed = (tool: string, args: object) => caller.ok(tool, { idempotency_key: tool, ...args });
  const { agent_id } = await keyed('create_agent_identity', { handle: 'builder', display_name: 'Builder' });
  const { task_id } = (await keyed('create_agent_task', { title: 'Do it', instruction: 'Do it' })).task;
  const { attempt_ref } = await keyed('start_agent_task_attempt', { task_id, assignee_agent_id: agent_id });
  const { job_id } = await caller.ok('start_agent_task_coding_run', {
    project: 'shop',
    attempt_ref,
    provider_id: 'slow',
  });
  await caller.ok('wait_for_job_readiness', { job_ids: [job_id], mode: 'all', wait_secs: 20 });

  await team.stop();
  await age(team, 'jobs', 'endedAt', 31 * DAY, `id = '${job_id}'`);
  await age(team, 'task_attempts', 'leaseExpiresAt', 31 * DAY);
  await restart();
  await eventually(async () => expect(await query(team, `SELECT id FROM jobs WHERE id = '${job_id}'`)).toEqual([]));
  expect((await caller.ok('read_agent_task', { task_id })).task.state).toBe('succeeded');
});
