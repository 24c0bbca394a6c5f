import { beforeAll, expect, test } from '@jest/globals';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { query } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { ADMIN_TOKEN } from '../../support/product.js';
import { type Team, api, startTeam } from '../../support/team.js';

const METRICS_TOKEN = 'the-token-of-the-scraper';
let team: Team;
let caller: Caller;
let project: string;
let dir: string;

beforeAll(async () => {
  team = await startTeam({ FARHAND_METRICS_TOKEN: METRICS_TOKEN });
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
  const waiting = caller.call('run_shell', { project, command: 'touch began; until [ -e go ]; do sleep 0.05; done' });
  await eventually(() => expect(existsSync(join(dir, 'began'))).toBe(true));
  const stopped = team.stop();
  const { execution_state, job_id } = (await waiting).output;
  expect([execution_state, await stopped]).toEqual(['pending', 0]);
  await team.start();
  await eventually(() => caller.ok('list_project_files', { project }));
  writeFileSync(join(dir, 'go'), '');
  expect(
    (await caller.ok('wait_for_job_readiness', { job_ids: [job_id], mode: 'all', wait_secs: 20 })).ready,
  ).toMatchObject([{ status: 'completed' }]);
});

test('a database from a newer version is refused', async () => {
  await team.stop();
  await query(team, "INSERT INTO migrations (timestamp, name) VALUES (9999999999999, 'Future9999999999999')");
  await expect(team.start()).rejects.toThrow(/from a newer Farhand.*Future9999999999999/);
});
