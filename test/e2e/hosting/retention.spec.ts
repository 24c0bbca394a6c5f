import { beforeAll, expect, test } from '@jest/globals';
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { age, query } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { folder, writeFiles } from '../../support/folders.js';
import { startRunner } from '../../support/product.js';
import { type Team, startTeam } from '../../support/team.js';
import { signedIn } from '../../support/visitor.js';
import { workflow } from '../workflows/press.js';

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
const baselines = () =>
  readdirSync(runner.data, { recursive: true, encoding: 'utf8' })
    .filter((path) => /baselines\/.*json$/.test(path))
    .map((path) => basename(path, '.json'));

beforeAll(async () => {
  team = await startTeam({ FARHAND_SESSION_RETENTION_DAYS: '30', FARHAND_AUDIT_RETENTION_DAYS: '90' });
  caller = await team.user('lead');
  runner = await team.runner('lead', 'box');
  ({ project, dir } = runner);
});

test('an old session is deleted with all that is its, and the audit has its own term', async () => {
  const work = async (title: string) => {
    writeFiles(dir, { '.farhand/workflows/ours/workflow.yaml': workflow('ours', { title }) });
    const session = await caller.session(project, { workflow: 'fix-bug' });
    await session.ok('workflow_step');
    await session.ok('run_shell', { command: `touch ${session.opened.session_id}.md` });
    await session.ok('post_session_message', { kind: 'note', message: 'a' });
    await session.ok('finish_coding_task');
    return session.opened.session_id;
  };
  const [old, recent] = [await work('Old'), await work('Recent')];
  await team.stop();
  await age(team, 'sessions', 'lastActiveAt', 31 * DAY, `id = '${old}'`);
  for (const [table, column] of [
    ['workflow_runs', 'updatedAt'],
    ['session_messages', 'createdAt'],
  ])
    await age(team, table, column, 31 * DAY, `"sessionId" = '${old}'`);
  await age(team, 'audit_entries', 'at', 31 * DAY);
  await age(team, 'audit_entries', 'at', 60 * DAY, "action = 'user.create'");
  await restart();
  await eventually(async () => expect((await caller.ok('list_sessions', { project })).count).toBe(1));
  await eventually(async () =>
    expect(await query(team, 'SELECT files FROM workflow_sources')).toEqual([
      { files: expect.stringContaining('Recent') },
    ]),
  );
  const holders = async (table: string) =>
    (await query(team, `SELECT DISTINCT "sessionId" FROM ${table} WHERE "sessionId" IS NOT NULL`))
      .map(({ sessionId }) => sessionId)
      .sort();
  for (const table of [
    'session_events',
    'session_messages',
    'jobs',
    'sealed_diffs',
    'review_requests',
    'workflow_runs',
  ])
    expect([table, await holders(table)]).toEqual([table, [recent]]);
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
  const review = () => person.api.ok(`GET console/sessions/${reviewed}/review`);
  const { fingerprint } = (await review()).result;
  await person.api.ok(`POST console/sessions/${reviewed}/request-changes`, { fingerprint, message: 'Not yet.' });

  await team.stop();
  await age(team, 'sessions', 'lastActiveAt', 100 * DAY);
  await age(team, 'sessions', 'createdAt', 100 * DAY);
  await age(team, 'audit_entries', 'at', 100 * DAY);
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
