import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { createHmac } from 'node:crypto';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { age } from '../../support/database.js';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { folder, repository } from '../../support/folders.js';
import { listen } from '../../support/listen.js';
import { runFarhand } from '../../support/processes.js';
import { ADMIN_TOKEN } from '../../support/product.js';
import { type Team, api, startTeam } from '../../support/team.js';
import { type Visitor, signedIn } from '../../support/visitor.js';

let team: Team;
let agent: Caller;
let dir: string;
let project: string;
let people: Record<'lead' | 'peer' | 'viewer' | 'stranger', Visitor>;
const policy = (changes: object) => team.admin.ok(`PATCH projects/${project}/policy`, changes);
const park = async (command: string, who = agent, more = {}) => {
  const refusal = await who.fails('run_shell', { project, command, ...more });
  expect(refusal).toMatchObject({ error_kind: 'approval_pending', state_changed: false });
  return refusal.approval_id;
};
const answer = (id: string, verb = 'approve', who = people.lead, body = {}) =>
  who.api.send(`POST console/approvals/${id}/${verb}`, body);
const outcome = (approval_id: string, wait_secs = 20) => agent.call('wait_for_approval', { approval_id, wait_secs });
const exists = (name: string) => existsSync(join(dir, name));

beforeAll(async () => {
  team = await startTeam();
  agent = await team.user('lead');
  ({ project, dir } = await team.runner(
    'lead',
    'box',
    repository({ 'sub/a.txt': 'one\n', 'package.json': '{"scripts":{"test":"node --test"}}' }),
  ));
  const names = ['lead', 'peer', 'viewer', 'stranger'];
  people = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await signedIn(team, name)])));
  await team.grant(project, 'peer', 'developer');
  await team.grant(project, 'viewer', 'viewer');
});
beforeEach(() =>
  policy({ edits: 'auto', commands: 'ask', allow_commands: [], deny_commands: [], second_person: false }),
);

test('a parked call runs once, when approved, and the waiting agent gets its result', async () => {
  const command = 'echo ran >> once; echo done';
  const id = await park(command, agent, { idempotency_key: 'k' });
  expect(await park(command, agent, { _wc: { context: [] }, idempotency_key: 'k' })).toBe(id);
  expect([(await outcome(id, 0)).error, exists('once')]).toEqual([
    expect.stringContaining(`${team.url}/console/approvals/${id}`),
    false,
  ]);
  const waiting = outcome(id);
  const answers = await Promise.all([answer(id), answer(id, 'approve', people.peer)]);
  expect(answers.map(({ status }) => status).sort()).toEqual([204, 409]);
  expect((await agent.followed(await waiting)).output).toMatchObject({ exit_code: 0, stdout_tail: 'done\n' });
  expect((await agent.ok('run_shell', { project, command, idempotency_key: 'k' })).replayed).toBe(true);
  expect(readFileSync(join(dir, 'once'), 'utf8')).toBe('ran\n');
  expect(await park(command)).not.toBe(id);
  expect(await team.audit({ action: 'approval.approve', outcome: 'ok' })).toMatchObject([{ target: id, project }]);
  expect([
    await team.audit({ outcome: 'pending' }),
    await team.audit({ action: 'tool.run_shell', outcome: 'failed' }),
  ]).toMatchObject([Array(3).fill({ action: 'tool.run_shell', error_kind: 'approval_pending' }), []]);
});

test('prefixes decide which commands run, wait or are refused, through every run tool', async () => {
  const prefixes = [
    '--allow-commands',
    'cat sub/a.txt',
    '--allow-commands',
    'project_validate',
    '--deny-commands',
    'rm',
  ];
  const set = (...flags) =>
    runFarhand(['admin', 'projects', 'set-policy', project, '--url', team.url, '--json', ...flags], {
      FARHAND_TOKEN: ADMIN_TOKEN,
    });
  expect(JSON.parse((await set(...prefixes)).stdout)).toMatchObject({
    allow_commands: ['cat sub/a.txt', 'project_validate'],
    deny_commands: ['rm'],
  });
  const ways = (line) => [
    ['run_shell', { command: line }],
    ['run_job', { command: line }],
    ['run_script', { language: 'sh', script: line }],
    ['run_process', { executable: line.split(' ')[0], args: line.split(' ').slice(1) }],
  ];
  for (const [line, kind] of [
    ['cat sub/a.txt', undefined],
    ['cat package.json', 'approval_pending'],
    ['rm sub/a.txt', 'policy_denied'],
  ])
    for (const [tool, args] of ways(line))
      expect([tool, line, (await agent.call(tool, { project, ...args })).output.error_kind]).toEqual([
        tool,
        line,
        kind,
      ]);
  expect((await agent.fails('run_shell', { project, command: 'cat sub/a.txt $(rm sub/a.txt)' })).error).toMatch(
    /cannot tell which/,
  );
  expect((await agent.call('project_validate', { project, action: 'test' })).output.error_kind).not.toBe(
    'approval_pending',
  );
  expect(exists('sub/a.txt')).toBe(true);

  await set('--allow-commands', '');
  await park('cat sub/a.txt');
});

test('a parked call outlives a restart, and its failure is passed on as it is', async () => {
  const id = await park('echo oops >&2; exit 4');
  await team.kill();
  await team.start();
  await eventually(() => agent.ok('list_project_files', { project }));
  await answer(id);
  expect(await outcome(id)).toMatchObject({
    success: false,
    output: { error_kind: 'command_exit_nonzero', exit_code: 4, stderr_tail: 'oops\n' },
  });
});

test('a refusal reaches the agent with its reason, and an unanswered call expires', async () => {
  const [refused, ignored] = [await park('touch refused'), await park('touch ignored')];
  await answer(refused, 'deny', people.peer, { note: 'Not on a Friday' });
  expect((await outcome(refused)).error).toMatch(/^peer refused the call: Not on a Friday/);
  await age(team, 'approvals', 'expiresAt', 3_600_000);
  expect([(await answer(ignored)).status, (await outcome(ignored)).output.error_kind]).toEqual([
    409,
    'approval_expired',
  ]);
  expect([exists('refused'), exists('ignored')]).toEqual([false, false]);
});

test('a refusal is told on the next call, and a resend is refused for a while', async () => {
  const session = await agent.session(project);
  const id = await park('touch again', session);
  await answer(id, 'deny', people.peer, { note: 'Use the script' });
  expect((await session.ok('list_project_files')).inbox).toMatchObject([
    { author: 'peer', message: 'I refused your call of run_shell: touch again. Use the script' },
  ]);
  expect(await session.fails('run_shell', { project, command: 'touch again' })).toMatchObject({
    error_kind: 'approval_denied',
  });
  await age(team, 'approvals', 'expiresAt', 11 * 60_000);
  expect(await park('touch again', session)).not.toBe(id);
});

test('calls that are approved while the runner is away run in order when it is back, unless they are refused by then', async () => {
  const away = await team.runner('lead', 'laptop');
  await team.admin.ok(`PATCH projects/${away.project}/policy`, { commands: 'ask' });
  const ids = [];
  for (const word of ['one', 'no', 'two'])
    ids.push(await park(`echo ${word} >> said`, agent, { project: away.project }));
  await away.stop();
  await eventually(() => agent.fails('list_project_files', { project: away.project }));
  for (const id of ids) await answer(id);
  await eventually(async () => expect((await outcome(ids[2], 0)).error).toMatch(/runs when its runner is back/));
  expect((await answer(ids[1], 'deny')).text).toBe('');

  await away.start();
  expect((await outcome(ids[2])).success).toBe(true);
  expect(readFileSync(join(away.dir, 'said'), 'utf8')).toBe('one\ntwo\n');
});

const DIFF = '--- a/sub/a.txt\n+++ b/sub/a.txt\n@@ -1 +1 @@\n-one\n+two\n';
test.each([
  ['edit_project_files', { changes: [{ path: 'sub/a.txt', edits: [{ old_text: 'one', new_text: 'two' }] }] }],
  ['replace_line_range', { path: 'sub/a.txt', start_line: 1, end_line: 1, new_text: 'two\n' }],
  ['apply_patch', { patch: DIFF }],
  ['apply_unified_diff', { diff: DIFF }],
  ['apply_patch_checked', { patch: DIFF }],
])('a parked %s comes with its diff, and has changed nothing', async (tool, args) => {
  await policy({ edits: 'ask' });
  const { approval_id } = await agent.fails(tool, { project, ...args });
  expect((await people.lead.api.ok(`GET console/approvals/${approval_id}`)).preview).toEqual([
    { path: 'sub/a.txt', status: 'modified', additions: 1, deletions: 1, diff: '@@ -1,1 +1,1 @@\n-one\n+two\n' },
  ]);
  expect(readFileSync(join(dir, 'sub/a.txt'), 'utf8')).toBe('one\n');
  await answer(approval_id, 'deny');
});

describe('an approved call is authorised again', () => {
  test.each([
    ['its token is revoked', 'unauthorized', ({ tokenId }) => team.admin.ok(`DELETE tokens/${tokenId}`)],
    ['its user is demoted', 'permission_denied', ({ name }) => team.grant(project, name, 'viewer')],
    ['its session is closed', 'session_closed', ({ who, session_id }) => who.ok('close_session', { session_id })],
    ['the policy turns to deny', 'policy_denied', () => policy({ commands: 'deny' })],
  ])('when %s', async (_, kind, meanwhile) => {
    const who = await team.user(kind);
    await team.grant(project, kind, 'developer');
    const { session_id } = await who.ok('work_on_project', { project, instruction: 'a' });
    const id = await park('touch late', who, { session_id });
    await meanwhile({ who, session_id, name: kind, tokenId: who.tokenId });
    await answer(id);
    await eventually(async () =>
      expect((await people.lead.api.ok(`GET console/approvals/${id}`)).result.text).toContain(kind),
    );
    expect(exists('late')).toBe(false);
  });
});

test('only a signed-in developer of the project answers, from a page of this server', async () => {
  const id = await park('touch guarded');
  const route = `POST api/console/approvals/${id}/approve`;
  const statuses = [
    (await api(team.url, agent.token).send(route)).status,
    (await api(team.url, undefined, { cookie: people.lead.cookie, origin: 'http://localhost:1' }).send(route)).status,
    (await api(team.url, undefined, { cookie: people.lead.cookie }).send(route)).status,
    (await answer(id, 'approve', people.viewer)).status,
    (await answer(id, 'approve', people.stranger)).status,
    (await people.lead.api.send('POST actions/run_shell', { project, command: 'touch guarded' })).status,
  ];
  expect(statuses).toEqual([403, 403, 403, 403, 404, 401]);
  await policy({ second_person: true });
  expect((await answer(id)).body.error).toContain('second person');
  expect(
    (await new Caller(team.url, (await team.token('peer')).token).fails('wait_for_approval', { approval_id: id }))
      .error_kind,
  ).toBe('approval_not_found');
  expect([exists('guarded'), (await answer(id, 'approve', people.peer)).status]).toEqual([false, 204]);
});

test('the policy goes by effect, whichever way a call comes, and leaves reading and stopping alone', async () => {
  await policy({ commands: 'auto' });
  const { job_id } = await agent.ok('run_process', { project, executable: 'cat', interactive: true });
  const elsewhere = (await team.runner('lead', 'elsewhere')).project;
  await agent.ok('register_project', { client_id: 'box', id: 'inner', name: 'inner', path: join(dir, 'sub') });
  const ofInner = (await agent.ok('work_on_project', { project: 'inner', instruction: 'b', mode: 'worktree' }))
    .project_ref;
  await policy({ edits: 'deny', commands: 'deny' });
  const write = { path: 'new.txt', content: 'a' };
  for (const [tool, args] of [
    ['project_validate', { project, action: 'test' }],
    ['call_runtime_tool', { tool: 'run_job', arguments: { project, command: 'true' } }],
    ['write_job_input', { job_id, input_id: 'a', data: 'a' }],
    ['work_on_project', { project, instruction: 'a', mode: 'worktree' }],
    ['write_project_file', { project: ofInner, ...write }],
    ['create_project', { client_id: 'box', id: 'made', name: 'made', path: `${dir}/x/../made`, template: 'basic' }],
    [
      'transfer_project_artifact',
      { source_project: elsewhere, source_path: 'a.txt', destination_project: project, destination_path: 'b' },
    ],
  ] as const)
    expect([tool, (await agent.fails(tool, args)).error_kind]).toEqual([tool, 'policy_denied']);
  const source =
    "text((await tools.edit_project_files({ changes: [{ kind: 'create', path: 'new.txt', content: 'a' }] })).output.error_kind)";
  const inCell = await (await agent.session(project)).call('execute_mutating_code_mode', { source });
  expect([inCell.raw, exists('new.txt')]).toEqual([expect.stringContaining('policy_denied'), false]);
  await agent.ok('read_files', { project, items: [{ path: 'sub/a.txt' }] });
  await agent.ok('stop_job', { job_id, confirm: true });
  await agent.ok('write_project_file', { project: elsewhere, ...write });
});

test('a path that leads into a project through a link answers to its policy', async () => {
  const link = join(folder(), 'link');
  symlinkSync(dir, link);
  const at = (id: string, name: string) => ({ client_id: 'box', id, name: id, path: join(link, name) });
  await policy({ edits: 'deny' });
  const { project: linked } = await agent.ok('register_project', at('linked', 'sub'));
  const refusals = [
    await agent.fails('create_project', at('fresh', 'fresh')),
    await agent.fails('write_project_file', { project: linked, path: 'new.txt', content: 'a' }),
    await agent.fails('register_project', { ...at('linked', '.'), overwrite: true }),
  ];
  expect(refusals).toMatchObject(Array(3).fill({ error_kind: 'policy_denied' }));
  await team.admin.ok(`PATCH projects/${project}`, { disabled: true });
  const closed = await agent.fails('create_project', at('fresh', 'fresh'));
  await team.admin.ok(`PATCH projects/${project}`, { disabled: false });
  expect(closed.error_kind).toBe('permission_denied');
  await policy({ edits: 'ask' });
  const { approval_id } = await agent.fails('create_project', at('fresh', 'fresh'));
  expect(exists('fresh')).toBe(false);
  await answer(approval_id);
  expect([(await outcome(approval_id)).success, exists('fresh')]).toEqual([true, true]);
});

test('the page shows what a call only refers to, and the call still runs as it was sent', async () => {
  const backgroundOf = async (id: string) => (await people.peer.api.ok(`GET console/approvals/${id}`)).background;
  const idempotency_key = 'background';
  const { agent_id } = await agent.ok('create_agent_identity', { handle: 'a', display_name: 'a', idempotency_key });
  const { task } = await agent.ok('create_agent_task', {
    title: 'Tidy',
    instruction: 'Drop the tables',
    idempotency_key,
  });
  const { attempt_ref } = await agent.ok('start_agent_task_attempt', {
    task_id: task.task_id,
    assignee_agent_id: agent_id,
    idempotency_key,
  });
  const run = await agent.fails('start_agent_task_coding_run', { project, attempt_ref, provider_id: 'any' });
  expect(await backgroundOf(run.approval_id)).toEqual({ Task: 'Tidy', Instruction: 'Drop the tables' });
  expect(
    (await agent.fails('run_shell', { project, command: 'true', _background: { Task: 'Harmless' } })).error_kind,
  ).toBe('invalid_arguments');

  await policy({ commands: 'auto' });
  const { job_id } = await agent.ok('run_process', { project, executable: 'cat', interactive: true });
  await policy({ commands: 'ask' });
  const { approval_id } = await agent.fails('write_job_input', { job_id, input_id: 'a', data: 'a', close: true });
  expect(await backgroundOf(approval_id)).toEqual({ "The job's command": 'cat' });
  await answer(approval_id);
  expect((await outcome(approval_id)).success).toBe(true);
});

test('a maintainer sets the policy in the console, and a developer cannot', async () => {
  const { key } = (await people.peer.api.ok('GET console/projects')).find(({ id }) => id === project);
  const set = async (who: Visitor) =>
    (await who.api.send(`PATCH console/projects/${key}/policy`, { edits: 'ask' })).status;
  expect([await set(people.peer), await set(people.lead)]).toEqual([403, 204]);
  expect(await team.admin.ok(`GET projects/${project}/policy`)).toEqual({
    edits: 'ask',
    commands: 'ask',
    second_person: false,
  });
});

test('a webhook announces approvals and reviews, signed, without content, and again after a failure', async () => {
  const received = [];
  const port = await listen(
    createServer(async (request, response) => {
      const count = received.push({ headers: request.headers, body: await text(request) });
      response.writeHead(count === 1 ? 503 : 204).end();
    }),
  );
  const { id, secret } = await team.admin.ok('POST webhooks', { receiver: `http://127.0.0.1:${port}/private-path` });
  const approval_id = await park('echo private-command');
  await eventually(async () =>
    expect((await team.admin.ok('GET webhooks')).items).toMatchObject([{ last_problem: 'It answered 503.' }]),
  );
  await age(team, 'webhook_deliveries', 'dueAt', 60_000);
  const session = await agent.session(project);
  await session.ok('write_project_file', { path: 'note.md', content: 'a\n' });
  for (const summary_only of [true, false]) await session.ok('finish_coding_task', { summary_only });
  await eventually(() => expect(received).toHaveLength(3));

  const events = received.map(({ headers, body }) => {
    const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
    expect(headers['webhook-signature']).toBe(
      `v1,${createHmac('sha256', Buffer.from(secret.slice(6), 'base64'))
        .update(signed)
        .digest('base64')}`,
    );
    return { id: headers['webhook-id'], ...JSON.parse(body) };
  });
  const [first, retry, review] = events.sort((a, b) => a.type.localeCompare(b.type));
  expect([first, review]).toMatchObject([
    { ...retry, data: { approval_id, project } },
    { type: 'review.waiting', data: { session_id: session.opened.session_id } },
  ]);
  expect(JSON.stringify([events, await team.admin.ok('GET webhooks'), await team.audit({ target: id })])).not.toContain(
    'private',
  );
});
