// What a team does with a release before it is recorded. Each kind of work has a project of its own, so that the tests
// that carry it on do not disturb each other. Every step returns what its users would keep.
import { expect } from '@jest/globals';
import { chmodSync, existsSync, readFileSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { commitAll, git, writeFiles } from '../../support/folders.js';
import { SHARED_KEY } from '../../support/product.js';
import { api } from '../../support/team.js';
import { PASSWORD } from '../../support/visitor.js';
import { FIX } from '../coding/shop.js';
import { REDIRECT, oauthClient } from '../oauth/client.js';
import { activity, checkpoint, is, option, workflow } from '../workflows/press.js';
import { Browser } from './site.js';

const id = (project: string) => `agent:workstation:${project}`;
const skill = (name: string, text: string) => `---\nname: ${name}\ndescription: How to ${name}\n---\n${text}\n`;

const BROKEN_SHOP = {
  'package.json': '{ "name": "shop", "scripts": { "test": "node --test" } }\n',
  'cart.js': 'exports.total = (price, tax) => price - tax;\n',
  'cart.test.js': `require('node:test')('adds tax', () => require('assert').equal(require('./cart.js').total(2, 3), 5));\n`,
};

const REPOSITORIES = {
  shop: { ...BROKEN_SHOP, 'README.md': '# Shop\n' },
  feature: BROKEN_SHOP,
  bug: BROKEN_SHOP,
  cafe: BROKEN_SHOP,
  blog: {
    'post.md': 'Title\n\none\ntwo\nthree\n\nThe end\n',
    'windows.txt': 'first\r\nsecond\r\n',
    'publish.sh': 'echo published\n',
    'draft.md': 'A draft\n',
  },
  ops: { 'README.md': '# Ops\n' },
  library: { 'index.txt': 'Shelf one\n' },
  manual: { 'sample.pem': 'not a key\n', 'config/production.yml': 'password: made-up\n' },
  tools: {
    '.farhand/workflows/release/workflow.yaml': workflow('release', {
      initialActivity: 'prepare',
      variables: [
        { name: 'version_name', type: 'string' },
        { name: 'is_approved', type: 'boolean', defaultValue: false },
      ],
    }),
    '.farhand/workflows/release/activities/01-prepare.yaml': activity('prepare', { transitions: [{ to: 'approve' }] }),
    '.farhand/workflows/release/activities/02-approve.yaml': activity('approve', {
      steps: [
        checkpoint('go', [option('yes', { setVariable: { is_approved: true } }), option('no')], {
          message: 'Release {version_name}?',
        }),
      ],
      transitions: [
        { to: 'publish', condition: is('is_approved', true) },
        { to: 'prepare', isDefault: true },
      ],
    }),
    '.farhand/workflows/release/activities/03-publish.yaml': activity('publish'),
  },
};

const GREETER = `import { createInterface } from 'node:readline';
const description = 'Says ' + process.env.GREETING + ' in ' + process.env.STAGE;
const results = {
  initialize: { protocolVersion: 'webcodex-plugin-v1' },
  'tools/list': { tools: [{ name: 'greet', description, inputSchema: { type: 'object' } }] },
};
for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line);
  console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] }));
}
`;

export async function makeHistory({ home, serverUrl, servicesUrl, run, startRunner }) {
  const adminToken = readFileSync(join(home, 'server-data/admin-token'), 'utf8').trim();
  const admin = api(`${serverUrl}/api/admin`, adminToken);
  const dir = (project: string) => join(home, 'code', project);
  const { reviewer, ...credentials } = await enrolPeople({ admin, serverUrl });
  const webhook = await admin.ok('POST webhooks', { receiver: `${servicesUrl}/hook` });

  setUpMachine({ home, dir, serverUrl, run, token: credentials.tokens.runner });
  const runner = await startRunner();
  const lead = new Caller(serverUrl, credentials.tokens.lead);
  for (const project of ['shop', 'cafe', 'blog', 'ops', 'feature'])
    await admin.ok(`PUT projects/${id(project)}/members/reviewer`, { role: 'developer' });
  await admin.ok(`PUT projects/${id('shop')}/members/visitor`, { role: 'viewer' });
  for (const project of ['shop', 'feature'])
    await admin.ok(`PATCH projects/${id(project)}/policy`, { second_person: true });

  const team = { home, dir, admin, lead, reviewer, serverUrl, tokens: credentials.tokens };
  const kept = { adminToken, ...credentials, webhookSecret: webhook.secret };
  const steps = { fix, finished, edits, checkpoints, approvals, jobs, projects, feature, bug, release, goals, uploads };
  for (const [name, step] of Object.entries(steps)) kept[name] = await step(team);
  return { ...kept, away: await stopMidway(team, runner) };
}

async function enrolPeople({ admin, serverUrl }) {
  const issue = (username: string, terms = {}) => admin.ok('POST tokens', { username, ...terms });
  for (const username of ['lead', 'reviewer', 'visitor', 'leaver', 'newcomer'])
    await admin.ok('POST users', { username, email: `${username}@example.com` });
  await admin.ok('POST users', { username: 'operator', role: 'admin' });
  const revoked = await issue('lead', { name: 'leaked' });
  await admin.ok(`DELETE tokens/${revoked.id}`);
  const issued = {
    revoked,
    lead: await issue('lead', { name: 'editor' }),
    readOnly: await issue('lead', { scopes: ['runtime:read', 'project:read'] }),
    runner: await issue('lead', { kind: 'runner', client_id: 'workstation' }),
    visitor: await issue('visitor'),
    leaver: await issue('leaver'),
    operator: await issue('operator'),
  };
  await admin.ok('PATCH users/leaver', { disabled: true });

  const invite = async (username: string) => (await admin.ok(`POST users/${username}/invitation`)).url;
  const [lead, reviewer] = [new Browser(serverUrl), new Browser(serverUrl)];
  await lead.go(await invite('lead'), { password: PASSWORD, repeated: PASSWORD });
  await reviewer.go(await invite('reviewer'), { password: PASSWORD, repeated: PASSWORD });
  await new Browser(serverUrl).signInThroughProvider({ sub: 'subject-7', email: 'visitor@example.com' });

  const connect = async (client, parameters = {}) => {
    const { access_token, refresh_token } = await oauthClient(serverUrl, client).connect(lead, parameters);
    return { client, access_token, refresh_token };
  };
  const metadata = { client_name: 'Chat', redirect_uris: [REDIRECT], token_endpoint_auth_method: 'none' };
  const { client_id } = await api(serverUrl).ok('POST oauth/register', metadata);
  const preset = await admin.ok('POST oauth-clients', { name: 'Action', redirect_uris: [REDIRECT] });
  return {
    reviewer,
    tokens: Object.fromEntries(Object.entries(issued).map(([name, { token }]) => [name, token])),
    reviewerCookie: reviewer.cookie,
    invitation: await invite('newcomer'),
    pairingCode: (await admin.ok('POST pairing-codes', { username: 'reviewer', client_id: 'laptop' })).code,
    oauth: {
      registered: await connect({ client_id }, { scope: 'offline_access runtime:read project:read' }),
      preset: await connect({ client_id: preset.client_id, client_secret: preset.client_secret }),
    },
  };
}

function setUpMachine({ home, dir, serverUrl, run, token }) {
  writeFiles(home, {
    'runner.toml': readFileSync(new URL('runner.toml', import.meta.url), 'utf8').replace('SERVER_URL', serverUrl),
    '.farhand-key': `${token}\n`,
    'plugins/greeter.mjs': GREETER,
    'team-skills/triage/SKILL.md': skill('triage', 'Read the report first.'),
    'deploy/SKILL.md': skill('deploy', 'Run the script.'),
    'deploy/scripts/deploy.sh': 'echo deployed\n',
  });
  run('skill', 'add', join(home, 'deploy'), '--config', join(home, 'runner.toml'));
  rmSync(join(home, 'deploy'), { recursive: true });

  for (const [name, files] of Object.entries(REPOSITORIES)) {
    writeFiles(dir(name), files);
    if (name === 'blog') chmodSync(join(dir(name), 'publish.sh'), 0o755);
    git(dir(name), 'init', '--quiet', '--initial-branch=main', '--template=');
    // A reflog would name whoever runs the recorder.
    git(dir(name), 'config', 'core.logAllRefUpdates', 'false');
    commitAll(dir(name), 'Add the first files');
  }
  writeFiles(dir('notes'), { 'todo.txt': 'milk\n', 'logo.bin': Buffer.from([0, 255, 13, 10]), 'sync.sh': 'true\n' });
  chmodSync(join(dir('notes'), 'sync.sh'), 0o755);
  symlinkSync('todo.txt', join(dir('notes'), 'latest'));
}

/** The result of a command or a check, once it has ended. */
async function ended(session, tool: string, args: object) {
  const { job_id } = (await session.call(tool, args)).output;
  if (job_id) await session.ok('wait_for_job_readiness', { job_ids: [job_id], mode: 'all', wait_secs: 20 });
  return job_id;
}

async function prove(session) {
  await ended(session, 'project_validate', { action: 'test' });
  await session.ok('show_changes', { since: 'session', include_diff: true });
}

/** A fix in a dirty tree, finished twice and then accepted. */
async function fix({ lead, reviewer, dir, serverUrl, tokens }) {
  writeFiles(dir('shop'), { 'README.md': '# Shop\n\nUncommitted before the session.\n' });
  const session = await lead.session(id('shop'), { instruction: 'Make the total add the tax' });
  const { session_id } = session.opened;
  const changes = [{ kind: 'create', path: 'NOTES.md', content: 'Tax is added — même à 0 %.\n' }];
  await session.ok('edit_project_files', { changes });
  const first = await session.ok('finish_coding_task');
  await ended(session, 'project_validate', { action: 'test' });
  await session.ok('edit_project_files', FIX);
  await session.ok('post_session_message', { kind: 'decision', message: 'Keep prices in cents.', tags: ['money'] });
  await session.ok('post_session_message', { kind: 'todo', message: 'Round the total.', priority: 'high' });
  await prove(session);
  const last = await session.ok('finish_coding_task', { outputs: ['NOTES.md'] });
  expect(last.acceptance.state).toBe('ready_for_review');
  const { fingerprint } = (await reviewer.console.ok(`GET sessions/${session_id}/review`)).result;
  await reviewer.console.ok(`POST sessions/${session_id}/accept`, { fingerprint });

  const guarded = await new Caller(serverUrl, tokens.visitor).ok('start_session', {
    project: id('shop'),
    title: 'Look around',
    mode: 'read_only',
  });
  const sealed = [first.sealed_diff_id, last.sealed_diff_id];
  return { session_id, fingerprint, sealed, visitorsSession: guarded.session_id };
}

/** Proven work that nobody has looked at. */
async function finished({ lead }) {
  const session = await lead.session(id('cafe'), { instruction: 'Fix the bill' });
  await session.ok('edit_project_files', FIX);
  await prove(session);
  await session.ok('finish_coding_task');
  return { session_id: session.opened.session_id };
}

/** Every kind of edit, a person's own edit after them, and a request for changes that the agent has yet to see. */
async function edits({ lead, reviewer, dir }) {
  const session = await lead.session(id('blog'), { instruction: 'Tidy the blog' });
  const { session_id } = session.opened;
  const revision = async (path: string) => (await session.ok('read_file', { path })).read_revision;
  const changes = [
    { path: 'post.md', edits: [{ old_text: 'Title', new_text: 'A better title' }] },
    { path: 'windows.txt', edits: [{ old_text: 'second', new_text: 'last' }] },
    { kind: 'create', path: 'pages/about.md', content: 'About\n' },
    { kind: 'delete', path: 'publish.sh', expected_read_revision: await revision('publish.sh') },
    { kind: 'rename', path: 'draft.md', to_path: 'final.md', expected_read_revision: await revision('draft.md') },
  ];
  await session.ok('edit_project_files', { changes });
  writeFiles(dir('blog'), { 'post.md': 'A better title\n\none\ntwo\nthree\n\nThe end, by a person\n' });
  await session.ok('finish_coding_task');
  const { fingerprint } = (await reviewer.console.ok(`GET sessions/${session_id}/review`)).result;
  await reviewer.console.ok(`POST sessions/${session_id}/request-changes`, {
    fingerprint,
    message: 'Keep the script.',
  });
  return { session_id };
}

/** A checkpoint of a folder outside Git, of which nothing is then left as it was. */
async function checkpoints({ lead, dir }) {
  const { checkpoint_id } = await lead.ok('create_workspace_checkpoint', {
    project: id('notes'),
    title: 'Before the clear-out',
    note: 'All four files',
    kind: 'last_known_good',
    labels: ['weekly'],
  });
  for (const name of ['logo.bin', 'sync.sh', 'latest']) rmSync(join(dir('notes'), name));
  writeFiles(dir('notes'), { 'todo.txt': 'bread\n', 'later.txt': 'Written since\n' });
  await lead.ok('create_workspace_checkpoint', { project: id('notes'), title: 'After it' });
  return { checkpoint_id };
}

async function approvals({ lead, reviewer, admin }) {
  await admin.ok(`PATCH projects/${id('ops')}/policy`, { commands: 'ask', edits: 'deny' });
  const park = async (command: string) => (await lead.fails('run_shell', { project: id('ops'), command })).approval_id;
  const denied = await park('echo restarted');
  await reviewer.console.ok(`POST approvals/${denied}/deny`, { note: 'Not on a Friday.' });
  return { denied, waiting: await park('echo rotated the logs') };
}

async function jobs({ lead }) {
  const session = await lead.session(id('tools'), { instruction: 'Build the tools' });
  const build = await ended(session, 'run_job', {
    command: 'for n in $(seq 300); do echo "compiled unit $n"; done; echo "unit 301: no such file" >&2; exit 3',
  });
  await session.ok('run_shell', { command: 'echo once >> count.txt; cat count.txt', idempotency_key: 'count' });
  return { session_id: session.opened.session_id, build };
}

/** A download link, and half of an upload. */
async function uploads({ lead }) {
  const tools = lead.with({ project: id('tools') });
  await tools.ok('save_project_artifact', { path: 'report.txt', content_base64: btoa('All is well\n') });
  const { url } = await tools.ok('inspect_project_artifact', { path: 'report.txt', action: 'export' });
  const { upload_id } = await tools.ok('begin_artifact_upload', { path: 'upload.txt' });
  await tools.ok('upload_artifact_chunk', {
    path: 'upload.txt',
    upload_id,
    offset: 0,
    content_base64: btoa('before, '),
  });
  return { url, upload_id };
}

/** A registered project, and a worktree of it with an edit. */
async function projects({ lead, dir }) {
  await lead.ok('register_project', {
    client_id: 'workstation',
    id: 'library',
    name: 'The library',
    path: dir('library'),
  });
  const session = await lead.session(id('library'), {
    instruction: 'Add a shelf',
    mode: 'worktree',
    branch: 'shelves',
  });
  await eventually(async () => expect((await session.ok('list_jobs')).jobs).toMatchObject([{ status: 'completed' }]));
  await session.ok('edit_project_files', {
    changes: [{ path: 'index.txt', edits: [{ old_text: 'one', new_text: 'two' }] }],
  });
  return { session_id: session.opened.session_id };
}

/** A run that waits for a person to accept the feature. */
async function feature({ lead }) {
  const session = await lead.session(id('feature'), { instruction: 'Charge tax', workflow: 'build-feature' });
  const step = (args = {}) => session.ok('workflow_step', args);
  await step();
  await step({ done: ['draft-plan'], variables: { plan_summary: 'Add the tax.', planned_tasks: ['Add it'] } });
  await step({ option: 'agree' });
  await session.ok('edit_project_files', FIX);
  await step({ done: ['build-task'] });
  await prove(session);
  expect((await step({ done: ['run-checks', 'read-diff'] })).checkpoint.id).toBe('accept-feature');
  return { session_id: session.opened.session_id };
}

/** A run that has its failing test, and no fix yet. */
async function bug({ lead }) {
  const session = await lead.session(id('bug'), { instruction: 'The total is too low', workflow: 'fix-bug' });
  await session.ok('workflow_step');
  await ended(session, 'project_validate', { action: 'test' });
  await session.ok('workflow_step', { done: ['write-failing-test'] });
  return { session_id: session.opened.session_id };
}

/** A run of the project's own workflow at an open checkpoint. Only the run still has the definition. */
async function release({ lead, dir }) {
  const flows = lead.at('/mcp/workflows');
  const planning_folder = join(dir('tools'), '.engineering/artifacts/planning/spring');
  const start = { workflow_id: 'release', project: id('tools'), planning_folder };
  const { session_index } = await flows.ok('start_session', start);
  const run = flows.with({ session_index });
  await run.ok('next_activity', { activity_id: 'prepare' });
  await run.ok('get_activity', { context_tokens: 100_000 });
  const { trace_token } = await run.ok('next_activity', {
    activity_id: 'approve',
    variables_changed: { version_name: '2.0' },
  });
  await run.ok('yield_checkpoint', { checkpoint_id: 'go' });
  rmSync(join(dir('tools'), '.farhand'), { recursive: true });
  return { session_index, trace_token };
}

async function goals({ lead, serverUrl }) {
  const write = (tool: string, idempotency_key: string, args: object) => lead.ok(tool, { ...args, idempotency_key });
  const { goal } = await write('create_goal', 'goal', {
    title: 'Open the shop',
    objective: 'Sell the first thing',
    completion_conditions: ['An order is paid'],
    steps: [
      { id: 'tax', title: 'Get the tax right' },
      { id: 'launch', title: 'Launch' },
    ],
  });
  const { goal_id } = goal.summary;
  const progress = { summary: 'The tax is right.', completed_step_ids: ['tax'], current_step_id: 'launch' };
  await write('checkpoint_goal', 'progress', { goal_id, expected_revision: 1, ...progress });
  await write('associate_goal_workflow_session', 'session', { goal_id, session_id: '~s1' });

  const { agent_id } = await write('create_agent_identity', 'agent', { handle: 'writer', display_name: 'The writer' });
  const attempt = async (title: string) => {
    const { task_id } = (await write('create_agent_task', title, { title, instruction: `${title} the opening` })).task;
    await write('associate_goal_agent_task', title + ' link', { goal_id, task_id });
    const { attempt_ref } = await write('start_agent_task_attempt', title + ' attempt', {
      task_id,
      assignee_agent_id: agent_id,
    });
    return { task_id, attempt_ref };
  };
  const [done, active] = [await attempt('Plan'), await attempt('Announce')];
  const outcome = { outcome: 'succeeded', terminal_result: 'On Monday.', completion_key: 'planned' };
  await lead.ok('complete_agent_task_attempt', { attempt_ref: done.attempt_ref, ...outcome });

  await lead.ok('update_workbench_settings', { display_name: 'Our workbench' });
  const group = new Caller(serverUrl, SHARED_KEY);
  await group.ok('create_goal', { title: 'A goal of the group', objective: 'Share', idempotency_key: 'goal' });
  return { goal_id, done, active };
}

/** The runner stops with a job under way, which ends with nobody to hear of it. A session is closed meanwhile. */
async function stopMidway({ lead, home }, runner) {
  const closed = await lead.session(id('manual'), { instruction: 'Read the manual' });
  await closed.ok('show_changes', { since: 'session' });
  const session = await lead.session(id('tools'), { instruction: 'Import the data' });
  const command = 'echo importing; until [ -e ~/go-on ]; do sleep 0.1; done; rm ~/go-on; echo imported';
  const { job_id } = await session.ok('run_job', { command });
  await session.ok('wait_for_job_terminal', { job_id });
  await eventually(async () => expect((await session.ok('read_job_log', { job_id })).text).toContain('importing'));

  expect(await runner.stop()).toBe(0);
  await lead.ok('close_session', { session_id: closed.opened.session_id });
  writeFiles(home, { 'go-on': '' });
  const runs = join(home, 'runner-data/runner/jobs/runs');
  await eventually(() =>
    expect(readdirSync(runs).filter((job) => !existsSync(join(runs, job, 'exit.json')))).toEqual([]),
  );
  return { closedSession: closed.opened.session_id, session_id: session.opened.session_id, job_id };
}
