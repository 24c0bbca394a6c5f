import { beforeAll, expect, test } from '@jest/globals';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { age, query } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { folder, writeFiles } from '../../support/folders.js';
import { runFarhand } from '../../support/processes.js';
import { ADMIN_TOKEN, share } from '../../support/product.js';
import { type Team, api, startTeam } from '../../support/team.js';
import { workflow } from '../workflows/press.js';

const METRICS_TOKEN = 'the-token-of-the-scraper';
const DAY = 86_400_000;
let team: Team;
let caller: Caller;
let project: string;
let dir: string;
const restart = async () => {
  await team.start();
  await eventually(() => caller.ok('list_project_files', { project }));
};

beforeAll(async () => {
  team = await startTeam({
    FARHAND_METRICS_TOKEN: METRICS_TOKEN,
    FARHAND_SESSION_RETENTION_DAYS: '30',
    FARHAND_AUDIT_RETENTION_DAYS: '90',
  });
  caller = await team.user('lead');
  ({ project, dir } = await team.runner('lead', 'box'));
});

test('each request is logged as JSON under its id, without its secrets', async () => {
  const { url } = await team.admin.ok('POST users/lead/invitation');
  const { headers } = await fetch(`${url}?code=in-the-query`);
  await caller.withHeaders({ 'x-request-id': 'from-the-proxy' }).ok('list_projects');
  const entry = (id: string) =>
    team
      .log()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).message)
      .find(({ request_id }) => request_id === id);
  await eventually(() => expect(entry('from-the-proxy')).toMatchObject({ route: '/mcp', status: 200, user: 'lead' }));
  expect(entry(headers.get('x-request-id'))).toMatchObject({ method: 'GET', route: '/invitation/:code' });
  expect(team.log()).not.toMatch(/wc_(pat|agent|invite)_|in-the-query|bootstrap-token/);
});

test('metrics take their own token, which opens nothing else', async () => {
  await caller.call('run_shell', { project, command: 'exit 1' });
  const scraper = api(team.url, METRICS_TOKEN);
  const { text } = await scraper.send('GET metrics');
  expect(text).toContain('farhand_tool_calls_total{tool="run_shell",outcome="command_exit_nonzero"} 1');
  expect(text).toMatch(/farhand_runners_connected 1\n[^]*farhand_http_requests_total\{route="\/mcp",status="200"\} 2/);
  expect([
    (await scraper.send('GET api/admin/users')).status,
    (await api(team.url, ADMIN_TOKEN).send('GET metrics')).status,
  ]).toEqual([403, 403]);
});

test('on SIGTERM a waiting call is answered with its job, which goes on', async () => {
  const waiting = caller.ok('run_shell', { project, command: 'touch began; until [ -e go ]; do sleep 0.05; done' });
  await eventually(() => expect(existsSync(join(dir, 'began'))).toBe(true));
  const stopped = team.stop();
  const { execution_state, job_id } = await waiting;
  expect([execution_state, await stopped]).toEqual(['pending', 0]);
  await restart();
  writeFileSync(join(dir, 'go'), '');
  expect(
    (await caller.ok('wait_for_job_readiness', { job_ids: [job_id], mode: 'all', wait_secs: 20 })).ready,
  ).toMatchObject([{ status: 'completed' }]);
});

test('retention deletes an old session with all that is its, and keeps the audit for its own term', async () => {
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
  expect([await holders('audit_entries'), await team.audit({ action: 'user.create' })]).toEqual([
    [old, recent].sort(),
    [],
  ]);
});

test('a database from a newer version is refused', async () => {
  await team.stop();
  await query(team, "INSERT INTO migrations (timestamp, name) VALUES (9999999999999, 'Future9999999999999')");
  await expect(team.start()).rejects.toThrow(/from a newer Farhand.*Future9999999999999/);
});

test.each([
  [
    { FARHAND_DATABASE_URL: 'mysql://user:hunter2@host/db' },
    78,
    'FARHAND_DATABASE_URL must be an address such as postgres://',
  ],
  [
    { FARHAND_NATS_URL: 'nats://127.0.0.1:4222' },
    78,
    'FARHAND_DATABASE_URL must be set with FARHAND_NATS_URL; FARHAND_PUBLIC_URL must',
  ],
  [{ FARHAND_TOKEN: ADMIN_TOKEN, FARHAND_METRICS_TOKEN: ADMIN_TOKEN }, 78, 'FARHAND_METRICS_TOKEN must differ'],
  [{ FARHAND_SESSION_RETENTION_DAYS: 'a week' }, 78, 'FARHAND_SESSION_RETENTION_DAYS must be an integer'],
])('%j stops the start, with its name', async (env, exitCode, cause) => {
  const { code, stderr } = await runFarhand(['server', '--port', '0', '--data', folder()], env);
  expect([code, stderr, stderr.includes('hunter2')]).toEqual([exitCode, expect.stringContaining(cause), false]);
});

test("farhand share never opens the team's database or NATS", async () => {
  const { caller: sharer } = await share(folder(), {
    env: { FARHAND_DATABASE_URL: 'no address', FARHAND_NATS_URL: 'no address' },
  });
  expect((await sharer.ok('list_projects')).count).toBe(1);
});
