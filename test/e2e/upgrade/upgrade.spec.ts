// Starts today's build on what each released format stored. history.ts tells how that came about, and record.ts
// records a new format. A failure here means that an upgrade would cost users their data: never mend it in a recording.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { createHmac } from 'node:crypto';
import { cpSync, readFileSync, readdirSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Caller } from '../../support/caller.js';
import { databaseOf } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { folder, git } from '../../support/folders.js';
import { runFarhand, startFarhand } from '../../support/processes.js';
import { SHARED_KEY } from '../../support/product.js';
import { api } from '../../support/team.js';
import { PASSWORD } from '../../support/visitor.js';
import { FIX } from '../coding/shop.js';
import { oauthClient } from '../oauth/client.js';
import { RECORDINGS, recordingOf } from './recording.js';
import { Browser, PUBLIC_URL, serverSettings, startServices } from './site.js';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

const NOTES_DIFF = `diff --git a/NOTES.md b/NOTES.md
new file mode 100644
--- /dev/null
+++ b/NOTES.md
@@ -0,0 +1 @@
+Tax is added — même à 0 %.
`;
const CART_DIFF = `diff --git a/cart.js b/cart.js
--- a/cart.js
+++ b/cart.js
@@ -1 +1 @@
-exports.total = (price, tax) => price - tax;
+exports.total = (price, tax) => price + tax;
`;

const id = (project: string) => `agent:workstation:${project}`;

/**
 * A server and a runner on a copy of a recording. Their clocks start `after` so many milliseconds from its end,
 * whatever today's date is, so that what has expired is always the same and no stored time needs changing.
 */
async function start(recording, { after, fromBackup = false }) {
  const offset = recording.endedAt + after - Date.now();
  const clock = { NODE_OPTIONS: `--import=${new URL(`clock.mjs?offset=${offset}`, import.meta.url).href}` };
  const services = await startServices({ now: () => Date.now() + offset });
  const [home, data] = [folder(), folder()];
  const place = { home, servicesUrl: services.url };

  recording.copyFilesTo(place);
  // On PostgreSQL a data folder's name is also its database's, so it needs a folder of its own.
  cpSync(join(home, 'server-data'), data, { recursive: true });
  if (fromBackup) {
    const backup = join(folder({ 'backup.gz': recording.backupFor(place) }), 'backup.gz');
    const restored = await runFarhand(['restore', backup, '--data', data], {
      FARHAND_DATABASE_URL: await databaseOf(data),
    });
    expect(restored).toMatchObject({ code: 0 });
  } else await recording.loadDatabase(place, data);
  const server = await startFarhand(['server', '--port', '0', '--data', data], {
    ...serverSettings(services.url),
    ...clock,
  });

  const config = join(home, 'runner.toml');
  writeFileSync(config, readFileSync(config, 'utf8').replace(/^server_url = .*/m, `server_url = "${server.url}"`));
  await startFarhand(['runner', '--config', config], { HOME: home, ...clock });
  return { url: server.url, home, hooks: services.hooks };
}

describe.each(readdirSync(RECORDINGS))('%s', (format) => {
  const recording = recordingOf(format);
  const { kept } = recording;
  let url, home, hooks, lead, admin, reviewer;

  const open = (options) => async () => {
    ({ url, home, hooks } = await start(recording, options));
    lead = new Caller(url, kept.tokens.lead);
    admin = api(`${url}/api/admin`, kept.adminToken);
    reviewer = new Browser(url, kept.reviewerCookie).console;
  };
  const path = (name: string) => join(home, 'code', name);
  const read = (name: string) => readFileSync(path(name), 'utf8');
  const statusOf = async (token: string) => (await new Caller(url, token).rpc('tools/list')).status;
  const inSession = ({ session_id }) => lead.with({ session_id });
  const ended = async (caller: Caller, tool: string, args: object) => {
    const { job_id } = await caller.ok(tool, args);
    const wait = { job_ids: [job_id], mode: 'all', wait_secs: 20 };
    return eventually(async () => {
      const { ready } = await lead.ok('wait_for_job_readiness', wait);
      expect(ready).toHaveLength(1);
      return ready[0];
    });
  };
  const signIn = async (username: string, password = PASSWORD) => {
    const browser = new Browser(url);
    await browser.go('/sign-in', { username, password });
    return browser.console;
  };

  /** What never expires. */
  function lastingState() {
    test('tokens keep their scopes, and one that was revoked or whose user was disabled stays refused', async () => {
      const { lead: full, readOnly, revoked, leaver, runner, operator } = kept.tokens;
      expect(await Promise.all([full, readOnly, revoked, leaver, runner].map(statusOf))).toEqual([
        200, 200, 401, 401, 403,
      ]);
      const write = { name: 'edit_project_files', arguments: { project: id('shop'), ...FIX } };
      expect((await new Caller(url, readOnly).rpc('tools/call', write)).raw).toContain('project:write');
      const { items } = await api(`${url}/api/admin`, operator).ok('GET users');
      expect(items.map(({ username, role, disabled }) => [username, role, disabled]).sort()).toEqual([
        ['lead', 'user', false],
        ['leaver', 'user', true],
        ['newcomer', 'user', false],
        ['operator', 'admin', false],
        ['reviewer', 'user', false],
        ['visitor', 'user', false],
      ]);
    });

    test('people sign in with their passwords, and through the provider by their subject', async () => {
      expect(await (await signIn('lead')).ok('GET me')).toMatchObject({ username: 'lead' });
      expect((await (await signIn('lead', 'four quite different words')).send('GET me')).status).toBe(401);
      const browser = new Browser(url);
      await browser.signInThroughProvider({ sub: 'subject-7', email: 'renamed@example.com' });
      expect(await browser.console.ok('GET me')).toMatchObject({ username: 'visitor' });
    });

    test('refs name what they named, for each user, and new ones come after them', async () => {
      const { projects } = await lead.ok('list_projects');
      expect(Object.fromEntries(projects.map(({ project_ref, id }) => [project_ref, id]))).toMatchObject({
        '~p1': id('shop'),
        '~p2': id('cafe'),
        '~p3': id('blog'),
        '~p4': id('tools'),
        '~p5': id('library'),
        '~p6': expect.stringMatching(/:library-wt-/),
        '~p7': id('feature'),
        '~p8': id('bug'),
        '~p9': id('manual'),
      });
      expect(new Set(projects.map(({ project_ref }) => project_ref)).size).toBe(11);

      const opened = await lead.ok('work_on_project', { project: '~p5', instruction: 'Something new' });
      const titleOf = async (session_id: string, caller = lead) =>
        (await caller.ok('session_summary', { session_id })).title;
      const refs = ['~s1', '~s2', '~s3', '~s4', '~s5', '~s6', '~s7', '~s8', '~s9', opened.session_ref];
      expect(await Promise.all(refs.map((ref) => titleOf(ref)))).toEqual([
        'Make the total add the tax',
        'Fix the bill',
        'Tidy the blog',
        'Build the tools',
        'Add a shelf',
        'Charge tax',
        'The total is too low',
        'Read the manual',
        'Import the data',
        'Something new',
      ]);
      expect(await titleOf('~s1', new Caller(url, kept.tokens.visitor))).toBe('Look around');
    });

    test('the audit has its entries, and new ones follow them', async () => {
      await admin.ok('PATCH users/newcomer', { email: 'new@example.com' });
      const entries = async (action: string) => (await admin.ok(`GET audit?action=${action}`)).items;
      expect(await entries('user.update')).toMatchObject([{ target: 'newcomer' }, { target: 'leaver', outcome: 'ok' }]);
      expect(await entries('user.create')).toHaveLength(6);
      expect(await entries('review.request_changes')).toMatchObject([
        { actor: 'reviewer', project: id('blog'), target: kept.edits.session_id },
      ]);
    });

    test('each sealed diff is whole', async () => {
      const sealed = (id: string) => lead.ok('review_changes', { project: '~p1', scope: { kind: 'sealed', id } });
      expect(await Promise.all(kept.fix.sealed.map(sealed))).toMatchObject([
        { diff: NOTES_DIFF },
        { diff: NOTES_DIFF + CART_DIFF },
      ]);
    });

    test('a checkpoint restores its files, with their modes and links', async () => {
      const notes = lead.with({ project: id('notes') });
      expect((await notes.ok('list_workspace_checkpoints')).checkpoints).toMatchObject([
        { title: 'After it' },
        { title: 'Before the clear-out', kind: 'last_known_good', labels: ['weekly'] },
      ]);
      await notes.ok('restore_workspace_checkpoint', { ...kept.checkpoints, confirm: true });
      expect(readdirSync(path('notes')).sort()).toEqual(['latest', 'logo.bin', 'sync.sh', 'todo.txt']);
      expect(read('notes/todo.txt')).toBe('milk\n');
      expect([...readFileSync(path('notes/logo.bin'))]).toEqual([0, 255, 13, 10]);
      expect(statSync(path('notes/sync.sh')).mode & 0o100).toBe(0o100);
      expect(readlinkSync(path('notes/latest'))).toBe('todo.txt');
    });

    test("a session hears of the changes requested, and undoes its edits around a person's", async () => {
      const undone = await inSession(kept.edits).ok('undo_session_changes');
      expect(JSON.stringify(undone.inbox)).toContain('Changes requested: Keep the script.');
      expect(readdirSync(path('blog')).sort()).toEqual(['.git', 'draft.md', 'post.md', 'publish.sh', 'windows.txt']);
      expect(read('blog/post.md')).toBe('Title\n\none\ntwo\nthree\n\nThe end, by a person\n');
      expect(read('blog/windows.txt')).toBe('first\r\nsecond\r\n');
      expect(git(path('blog'), 'status', '--short')).toBe(' M post.md\n');
    });

    test('goals, tasks and Workbench settings are kept, and a repeated write is still known', async () => {
      const { goal_id, done, active } = kept.goals;
      expect((await lead.ok('get_goal', { goal_id })).goal).toMatchObject({
        summary: { title: 'Open the shop', lifecycle: 'active', revision: 5 },
        objective: 'Sell the first thing',
        completion_conditions: ['An order is paid'],
        steps: [
          { id: 'tax', status: 'completed' },
          { id: 'launch', status: 'in_progress' },
        ],
        checkpoints: ['The tax is right.'],
        correlations: [{ id: kept.fix.session_id }, { id: done.task_id }, { id: active.task_id }],
      });
      expect((await lead.ok('read_agent_task', { task_id: done.task_id })).task).toMatchObject({
        state: 'succeeded',
        instruction: 'Plan the opening',
        attempt: { terminal_result: 'On Monday.' },
      });
      const again = { handle: 'writer', display_name: 'The writer', idempotency_key: 'agent' };
      expect(await lead.ok('create_agent_identity', again)).toMatchObject({ replayed: true });
      expect((await new Caller(url, SHARED_KEY).ok('list_goals')).goals).toMatchObject([
        { title: 'A goal of the group' },
      ]);
      expect((await lead.ok('read_workbench_state')).display_name).toBe('Our workbench');
    });
  }

  describe('upgraded in place, five minutes on', () => {
    // By then each webhook delivery is due, and a download link has five minutes left.
    beforeAll(open({ after: 5 * MINUTE }));

    lastingState();

    test('OAuth clients call tools within their grants, and refresh their tokens', async () => {
      for (const { client, access_token, refresh_token } of Object.values(kept.oauth)) {
        expect((await new Caller(url, access_token).ok('list_projects')).count).toBe(11);
        expect(await statusOf((await oauthClient(url, client).refresh(refresh_token)).access_token)).toBe(200);
      }
      const write = { name: 'edit_project_files', arguments: { project: id('shop'), ...FIX } };
      expect((await new Caller(url, kept.oauth.registered.access_token).rpc('tools/call', write)).status).toBe(403);
    });

    test('a browser is still signed in, and an invitation and a pairing code can be used', async () => {
      expect(await reviewer.ok('GET me')).toMatchObject({ username: 'reviewer' });
      const newcomer = new Browser(url);
      await newcomer.go(kept.invitation, { password: PASSWORD, repeated: PASSWORD });
      expect(await newcomer.console.ok('GET me')).toMatchObject({ username: 'newcomer' });
      const enrolled = await api(`${url}/api`).ok('POST pairing/enroll', { code: kept.pairingCode, client_id: 'any' });
      expect(enrolled).toMatchObject({ client_id: 'laptop' });
    });

    test('roles, guards and policies bind as they did', async () => {
      const visitor = new Caller(url, kept.tokens.visitor);
      const refusal = async (caller: Caller, where: object) =>
        (await caller.fails('edit_project_files', { ...where, ...FIX })).error_kind;
      expect(await refusal(visitor, { project: id('shop') })).toBe('permission_denied');
      expect(await refusal(visitor, { project: id('blog') })).toBe('unknown_project');
      expect(await refusal(lead, { project: id('ops') })).toBe('policy_denied');
      expect(await refusal(lead, { session_id: kept.away.closedSession })).toBe('session_closed');
      expect((await visitor.ok('session_summary', { session_id: kept.fix.visitorsSession })).guards).toEqual({
        deny_write_tools: true,
        deny_shell_tools: true,
      });
      const refused = await (await signIn('lead')).fails(`POST sessions/${kept.fix.session_id}/revisions/2/accept`);
      expect(refused).toEqual([403, 'permission_denied', expect.stringContaining('second person')]);
    });

    test('a parked call runs once it is approved, and a denied one keeps its reason', async () => {
      const { waiting, denied } = kept.approvals;
      expect((await lead.fails('wait_for_approval', { approval_id: denied })).error).toContain('Not on a Friday.');
      await reviewer.ok(`POST approvals/${waiting}/approve`);
      await eventually(async () => {
        const { jobs } = await lead.ok('list_jobs', { project: id('ops') });
        expect(jobs).toMatchObject([{ status: 'completed' }]);
        expect((await lead.ok('read_job_log', { job_id: jobs[0].job_id })).text).toBe('rotated the logs\n');
      });
    });

    test('waiting webhooks are delivered under the same secret', async () => {
      await eventually(() => expect(hooks.length).toBeGreaterThanOrEqual(5));
      const { headers, body } = hooks.find(({ body }) => body.includes(kept.approvals.waiting));
      const signature = createHmac('sha256', Buffer.from(kept.webhookSecret.replace('whsec_', ''), 'base64'))
        .update(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`)
        .digest('base64');
      expect(headers['webhook-signature']).toBe(`v1,${signature}`);
    });

    test('a session has its ledger, messages, checks and outputs, and its verdict stands without a new run', async () => {
      const session = inSession(kept.fix);
      const { events } = await session.ok('session_summary');
      expect(events.slice(0, 12).map(({ tool, outcome, subject }) => [tool, outcome, subject])).toEqual([
        ['work_on_project', 'ok', 'Make the total add the tax'],
        ['edit_project_files', 'ok', 'NOTES.md'],
        ['finish_coding_task', 'ok', undefined],
        ['project_validate', 'validation_failed', 'test'],
        ['wait_for_job_readiness', 'ok', undefined],
        ['edit_project_files', 'ok', 'cart.js'],
        ['post_session_message', 'ok', 'decision'],
        ['post_session_message', 'ok', 'todo'],
        ['project_validate', 'ok', 'test'],
        ['wait_for_job_readiness', 'ok', undefined],
        ['show_changes', 'ok', undefined],
        ['finish_coding_task', 'ok', undefined],
      ]);
      expect((await session.ok('list_session_messages')).messages).toMatchObject([
        { kind: 'todo', message: 'Round the total.', priority: 'high', status: 'open' },
        { kind: 'decision', message: 'Keep prices in cents.', tags: ['money'] },
      ]);
      expect((await session.ok('validation_summary')).validation.events).toMatchObject([
        { command: 'npm run test', status: 'passed', tests_passed: 1, tests_failed: 0 },
        { command: 'npm run test', status: 'failed', tests_passed: 0, tests_failed: 1, resolved: true },
      ]);
      expect((await session.ok('read_session_handoff')).handoff_brief).toMatchObject({
        goals: [{ title: 'Open the shop' }],
        review: { verdict: 'accepted', by: 'reviewer', holds: true },
        outputs: [{ path: 'NOTES.md', status: 'verified' }],
      });
      const finished = await session.ok('finish_coding_task', { outputs: ['NOTES.md'] });
      expect(finished.acceptance.state).toBe('ready_for_review');
      expect(finished.changes.files.map(({ path }) => path)).toEqual(['NOTES.md', 'cart.js']);
    });

    test('accepted work downloads as a patch, and becomes a commit', async () => {
      const revision = `sessions/${kept.fix.session_id}/revisions/2`;
      const { text } = await reviewer.send(`GET ${revision}/patch`);
      expect(text.replace(/^index .*\n/gm, '')).toBe(NOTES_DIFF + CART_DIFF);
      await reviewer.ok(`POST ${revision}/delivery`, { branch: 'tax', message: 'Add the tax' });
      await eventually(async () =>
        expect((await reviewer.ok(`GET ${revision}`)).delivery).toMatchObject({
          state: 'done',
          evidence: { acceptance: { state: 'ready_for_review' } },
        }),
      );
      expect(git(path('shop'), 'diff', '--name-status', 'main', 'tax')).toBe('A\tNOTES.md\nM\tcart.js\n');
    });

    test('finished work is still in the inbox, and can be accepted', async () => {
      const { session_id } = kept.finished;
      // The other session's new finish has evidence, which its accepted revision lacks.
      expect((await reviewer.ok('GET overview')).reviews).toMatchObject([
        { id: kept.fix.session_id, revision: { number: 3 } },
        { title: 'Fix the bill', owner: 'lead' },
      ]);
      const revision = `sessions/${session_id}/revisions/1`;
      expect((await reviewer.ok(`GET sessions/${session_id}/live`)).result.acceptance.state).toBe('ready_for_review');
      expect((await reviewer.ok(`GET ${revision}/files`)).texts).toEqual([['cart.js', { diff: CART_DIFF }]]);
      await reviewer.ok(`POST ${revision}/accept`, { left_out: [] });
      const { text } = await reviewer.send(`GET ${revision}/patch`);
      expect(text.replace(/^index .*\n/gm, '')).toBe(CART_DIFF);
    });

    test("a job's result and logs are whole and searchable, and a resent command does not run again", async () => {
      const session = inSession(kept.jobs);
      const log = async (args = {}) => (await session.ok('read_job_log', { job_id: kept.jobs.build, ...args })).text;
      expect(await log({ limit: 1000 })).toBe(
        Array.from({ length: 300 }, (_, n) => `compiled unit ${n + 1}\n`).join(''),
      );
      expect(await log({ pattern: 'unit 27[05]$' })).toBe('270:compiled unit 270\n275:compiled unit 275\n');
      expect(await log({ stream: 'stderr' })).toBe('unit 301: no such file\n');
      const resent = { project: '~p4', command: 'echo once >> count.txt; cat count.txt', idempotency_key: 'count' };
      await session.ok('run_shell', resent);
      expect(read('tools/count.txt')).toBe('once\n');
      expect((await session.ok('list_jobs')).jobs).toMatchObject([
        { status: 'completed', exit_code: 0 },
        { job_id: kept.jobs.build, status: 'failed', exit_code: 3 },
      ]);
    });

    test('a job that ended during the upgrade is reported to the session that asked', async () => {
      const { job_id } = kept.away;
      await eventually(async () =>
        expect((await inSession(kept.away).ok('git_status')).finished_jobs).toMatchObject([{ job_id, exit_code: 0 }]),
      );
      expect((await lead.ok('read_job_log', { job_id })).text).toBe('importing\nimported\n');
    });

    test('a download link works, and an upload goes on', async () => {
      expect(await (await fetch(kept.uploads.url.replace(PUBLIC_URL, url))).text()).toBe('All is well\n');
      const upload = lead.with({ project: id('tools'), path: 'upload.txt', upload_id: kept.uploads.upload_id });
      await upload.ok('upload_artifact_chunk', { offset: 8, content_base64: btoa('after') });
      await upload.ok('finish_artifact_upload');
      expect(read('tools/upload.txt')).toBe('before, after');
    });

    test("a registered project's worktree has its session's work, and can be removed", async () => {
      const session = inSession(kept.projects);
      expect((await session.ok('show_changes', { include_diff: true })).diff).toContain('-Shelf one\n+Shelf two\n');
      await session.ok('remove_worktree', { discard_changes: true });
      expect(git(path('library'), 'worktree', 'list')).toMatch(/^.* \[main\]\n$/);
      expect(readdirSync(join(home, 'runner-data/worktrees'))).toEqual([]);
    });

    test("a task's attempt keeps its lease, and goes to the runner's coding agent", async () => {
      const { task_id, attempt_ref } = kept.goals.active;
      const { job_id } = await lead.ok('start_agent_task_coding_run', {
        project: '~p4',
        attempt_ref,
        provider_id: 'shouter',
      });
      await eventually(async () =>
        expect((await lead.ok('read_agent_task', { task_id })).task.state).toBe('succeeded'),
      );
      expect((await lead.ok('read_job_log', { job_id })).text).toContain('ANNOUNCE THE OPENING');
    });

    test("a feature that waited for a person still does, and ends with a second person's answer", async () => {
      const session = inSession(kept.feature);
      expect(await session.ok('workflow_step')).toMatchObject({
        status: 'blocked',
        checkpoint: { id: 'accept-feature' },
      });
      expect((await session.fails('workflow_step', { option: 'accept' })).error_kind).toBe('person_required');
      const [waiting] = (await reviewer.ok('GET workflows')).filter(({ waitsForPerson }) => waitsForPerson);
      const run = await reviewer.ok(`GET workflows/${waiting.id}`);
      expect(run).toMatchObject({
        path: ['plan', 'build', 'prove', 'sign-off'],
        checkpoint: { message: 'Accept this feature? Add the tax.' },
      });
      const accept = [`POST workflows/${waiting.id}/answer`, { ticket: run.checkpoint.ticket, option: 'accept' }];
      expect((await (await signIn('lead')).fails(...accept))[2]).toContain('second person');
      // The stored question names an activity, and the workflow that is shipped now has exits.
      await reviewer.ok(accept[0], { ...accept[1], option: 'rework' });
      expect((await session.ok('workflow_step')).steps_due).toEqual(['rework']);
      await session.ok('workflow_step', { done: ['rework'] });
      await session.ok('workflow_step', { done: ['run-checks', 'read-diff'] });
      const { ticket } = (await reviewer.ok(`GET workflows/${waiting.id}`)).checkpoint;
      await reviewer.ok(accept[0], { ticket, option: 'accept' });
      expect((await session.ok('workflow_step')).status).toBe('completed');
    });

    test('a bug fix goes on from its failing test to the end', async () => {
      const session = inSession(kept.bug);
      const step = (args = {}) => session.ok('workflow_step', args);
      expect((await step()).steps_due).toEqual(['fix-cause']);
      expect((await session.ok('finish_coding_task')).acceptance.state).toBe('failed');
      await session.ok('edit_project_files', FIX);
      await step({ done: ['fix-cause'], variables: { root_cause: 'a minus' } });
      await ended(session, 'project_validate', { action: 'test' });
      await session.ok('show_changes', { since: 'session', include_diff: true });
      await step({ done: ['run-checks', 'read-diff'] });
      expect((await step({ done: ['report'] })).status).toBe('completed');
      expect((await session.ok('finish_coding_task')).acceptance.state).toBe('ready_for_review');
    });

    test("a run of a project's own workflow goes on by the definition that it began with", async () => {
      const { session_index, trace_token } = kept.release;
      const run = lead.at('/mcp/workflows').with({ session_index });
      expect(await run.text('present_checkpoint')).toContain('Release 2.0?');
      await run.ok('respond_checkpoint', { option_id: 'yes' });
      const { events } = await run.ok('get_trace', { trace_tokens: [trace_token] });
      expect(events.map(({ name }) => name)).toEqual(['get_activity', 'next_activity']);
      expect((await run.fails('next_activity', { activity_id: 'prepare' })).legal_activities).toEqual(['publish']);
      await run.ok('next_activity', { activity_id: 'publish' });
      expect(await run.ok('get_workflow_status')).toMatchObject({ current_activity: 'publish' });
      expect((await run.ok('next_activity', { activity_id: '__terminal__' })).status).toBe('completed');
    });

    test('the settings in runner.toml hold', async () => {
      expect((await lead.ok('list_agents')).agents).toMatchObject([
        { client_id: 'workstation', display_name: 'The workstation', status: 'online', commands: 'unconfined' },
      ]);
      expect((await lead.ok('list_projects', { query: 'Sells things' })).projects).toMatchObject([
        { name: 'The shop' },
      ]);
      const outside = { client_id: 'workstation', id: 'plugins', name: 'Plugins', path: join(home, 'plugins') };
      expect((await lead.fails('register_project', outside)).error_kind).toBe('path_not_allowed');

      const tools = lead.with({ project: id('tools') });
      const { job_id } = await ended(tools, 'run_job', { command: 'echo $STAGE $REGION' });
      expect((await tools.ok('read_job_log', { job_id })).text).toBe('staging north\n');

      const manual = lead.with({ project: id('manual') });
      expect((await manual.ok('read_file', { path: 'sample.pem' })).text).toBe('not a key\n');
      expect((await manual.fails('read_file', { path: 'config/production.yml' })).error_kind).toBe('sensitive_path');
      expect((await manual.fails('edit_project_files', FIX)).error).toContain('read-only');

      expect((await tools.ok('lsp_status')).servers).toEqual(
        expect.arrayContaining([
          expect.objectContaining({ language: 'c', program: 'clangd' }),
          expect.objectContaining({ language: 'rust', status: 'disabled' }),
        ]),
      );
      const { skills } = await tools.ok('list_skills');
      expect(skills.map(({ skill_id }) => skill_id)).toEqual(['installed:deploy', 'configured:triage']);
      const greet = await eventually(() =>
        tools.ok('plugin_tool', { action: 'describe', plugin: 'greeter', tool: 'greet' }),
      );
      expect(greet.description).toBe('Says Hello in staging');
    });
  });

  describe('restored from its backup, more than a year on', () => {
    beforeAll(open({ after: 400 * DAY, fromBackup: true }));

    lastingState();

    test('what had a term has expired', async () => {
      const { client, access_token, refresh_token } = kept.oauth.registered;
      expect(await statusOf(access_token)).toBe(401);
      expect(await oauthClient(url, client).refresh(refresh_token)).toMatchObject({ error: 'invalid_grant' });
      expect((await reviewer.send('GET me')).status).toBe(401);
      expect((await fetch(kept.uploads.url.replace(PUBLIC_URL, url))).status).toBe(404);
      expect((await lead.ok('read_agent_task', { task_id: kept.goals.active.task_id })).task.state).toBe('ready');
    });
  });
});
