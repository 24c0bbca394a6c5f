import { beforeAll, describe, expect, test } from '@jest/globals';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { startRunner } from '../../support/product.js';
import { type Team, startTeam } from '../../support/team.js';
import { type Visitor, signedIn } from '../../support/visitor.js';
import { settle } from '../validation/endings.js';

let team: Team;
let runner;
let agent: Caller;
let lead: Visitor;
let count = 0;
const LINES = Array.from({ length: 20 }, (_, n) => `line ${n + 1}\n`).join('');

beforeAll(async () => {
  team = await startTeam();
  agent = await team.user('lead', { email: 'lead@example.com' });
  lead = await signedIn(team, 'lead');
  const { token } = await team.token('lead', { kind: 'runner' });
  const settings = {
    token,
    policy: { allowed_roots: [join(folder(), '..')] },
    snapshots: { max_file_mb: 1 },
    coding_agents: [{ id: 'scribe', command: ['true'] }],
  };
  runner = await startRunner(team.url, {}, settings);
});

/** A session on a folder, with the console's routes for it. */
async function work(dir: string) {
  const { project } = await agent.ok('register_project', {
    client_id: 'workstation',
    id: `p${++count}`,
    name: 'p',
    path: dir,
  });
  const session = await agent.session(project);
  const base = `console/sessions/${session.opened.session_id}`;
  const review = (who = lead) => who.api.ok(`GET ${base}/review`);
  const { fingerprint: opening } = (await review()).result;
  const send = (verb: string, body: object, who = lead) => who.api.send(`POST ${base}/${verb}`, body);
  const accept = async () => {
    const { fingerprint } = (await review()).result;
    expect((await send('accept', { fingerprint })).text).toBe('');
    return fingerprint;
  };
  const commit = async (branch = 'accepted') =>
    send('commit', { fingerprint: await accept(), branch, message: 'Do it\r\n\r\n# Not a comment' });
  const replace = (path: string, old_text: string, new_text: string) =>
    session.ok('edit_project_files', { changes: [{ path, edits: [{ old_text, new_text }] }] });
  return { project, session, base, opening, review, send, accept, commit, replace };
}

test("the patch turns the session's starting files into the accepted ones, byte for byte", async () => {
  const dir = folder({ 'crlf.txt': 'a\r\nb', 'latin.txt': Buffer.from('caf\xe9\n', 'latin1'), 'gone.txt': 'a\n' });
  const copy = folder();
  cpSync(dir, copy, { recursive: true });
  const { base, session, accept, review } = await work(dir);
  const after = {
    'crlf.txt': Buffer.from('a\r\nB'),
    'latin.txt': Buffer.from('th\xe9\n', 'latin1'),
    'né b.bin': Buffer.from([0, 255, 1]),
  };
  writeFiles(dir, { ...after, '.env': 'SECRET=private\n', 'huge.txt': 'a'.repeat(2 ** 20 + 1) });
  await session.ok('run_shell', { command: 'rm gone.txt' });
  const fingerprint = await accept();
  writeFiles(dir, { 'crlf.txt': 'later' });
  expect((await review()).result.decision).toMatchObject({
    verdict: 'accepted',
    reviewer: 'lead',
    fingerprint,
    omitted: ['huge.txt'],
  });
  expect((await session.ok('read_session_handoff')).handoff_brief.review).toEqual({
    verdict: 'accepted',
    by: 'lead',
    holds: false,
  });

  const response = await fetch(`${team.url}/api/${base}/patch?fingerprint=${fingerprint}`, {
    headers: { cookie: lead.cookie },
  });
  const patch = Buffer.from(await response.arrayBuffer());
  expect(patch.includes('private')).toBe(false);
  git(copy, 'apply', '--whitespace=nowarn', join(folder({ 'a.patch': patch }), 'a.patch'));
  for (const [name, bytes] of Object.entries(after)) expect(readFileSync(join(copy, name))).toEqual(bytes);
  expect(() => readFileSync(join(copy, 'gone.txt'))).toThrow('ENOENT');
});

test('accepting is refused once the source is no longer what the page showed', async () => {
  const dir = repository({ 'a.txt': 'one\n' });
  const { review, send, replace } = await work(dir);
  await replace('a.txt', 'one', 'two');
  const { fingerprint } = (await review()).result;
  writeFiles(dir, { 'sneaked.txt': 'in\n' });
  expect((await send('accept', { fingerprint })).body.output.error_kind).toBe('snapshot_changed');
  expect((await send('commit', { fingerprint, branch: 'b', message: 'm' })).status).toBe(404);
  expect((await review()).result.decision).toBeUndefined();
});

test("a person's look is no evidence, and leaves nothing in the ledger", async () => {
  const { session, review, replace } = await work(repository({ 'a.md': 'one\n' }));
  await replace('a.md', 'one', 'two');
  expect((await review()).diff.sections[0].text).toContain('+two');
  await session.ok('get_work_result_state');
  expect((await agent.ok('session_summary', { session_id: session.opened.session_id })).counts.calls).toBe(2);
  expect((await session.ok('finish_coding_task')).acceptance.reason_codes).toContain('review_missing');
});

test('where a second person is required, nobody accepts work that their agent had a hand in', async () => {
  const { project, session, review, send, replace } = await work(repository({ 'a.txt': 'one\n' }));
  await team.admin.ok(`PATCH projects/${project}/policy`, { second_person: true });
  const helper = await team.user('helper');
  const people = [lead];
  for (const [name, role] of [['helper', 'developer'], ['viewer', 'viewer'], ['stranger'], ['peer', 'developer']]) {
    people.push(await signedIn(team, name));
    if (role) await team.grant(project, name, role);
  }
  await replace('a.txt', 'one', 'two');
  await helper.ok('write_project_file', { session_id: session.opened.session_id, path: 'b.txt', content: 'a' });
  const { fingerprint } = (await review()).result;
  const statuses = [];
  for (const who of people) statuses.push((await send('accept', { fingerprint }, who)).status);
  expect(statuses).toEqual([403, 403, 403, 404, 204]);
});

test('work in the same folder counts as a hand in a session, whichever session or project it named', async () => {
  const dir = repository({ 'sub/a.txt': 'one\n' });
  const { project, session, send, replace } = await work(dir);
  const inner = (await work(join(dir, 'sub'))).project;
  const elsewhere = (await work(folder())).project;
  const [other, person] = [await team.user('other'), await signedIn(team, 'other')];
  for (const id of [project, inner, elsewhere]) await team.grant(id, 'other', 'developer');
  await team.admin.ok(`PATCH projects/${project}/policy`, { second_person: true, commands: 'ask' });
  const mayAccept = async ({ opened }) =>
    !(await person.api.ok(`GET console/sessions/${opened.session_id}/review`)).cannot_accept;

  const theirs = await other.session(project);
  await theirs.ok('read_files', { items: [{ path: 'sub/a.txt' }] });
  await theirs.fails('run_shell', { command: 'touch parked' });
  await other.ok('write_project_file', { project: elsewhere, path: 'a.txt', content: 'a' });
  await replace('sub/a.txt', 'one', 'two');
  expect([(await send('undo', { paths: ['sub/a.txt'] }, person)).status, await mayAccept(session)]).toEqual([
    200,
    true,
  ]);

  await team.admin.ok(`PATCH projects/${project}/policy`, { commands: 'auto' });
  for (const act of [
    () => other.ok('write_project_file', { project, path: 'b.txt', content: 'a' }),
    () => theirs.fails('run_shell', { command: 'touch c.txt; exit 1' }),
    () => other.ok('write_project_file', { project: inner, path: 'd.txt', content: 'a' }),
  ]) {
    const later = await agent.session(project);
    const before = await mayAccept(later);
    await act();
    expect([before, await mayAccept(later)]).toEqual([true, false]);
  }
});

test('a provider that someone sent into a session from the Workbench counts as their hand in it', async () => {
  const { project, session, review } = await work(repository({ 'a.txt': 'one\n' }));
  await team.admin.ok(`PATCH projects/${project}/policy`, { second_person: true });
  const [sender, person] = [await team.user('sender'), await signedIn(team, 'sender')];
  await team.grant(project, 'sender', 'developer');
  const { agent_id } = await sender.ok('create_agent_identity', {
    handle: 'a',
    display_name: 'a',
    idempotency_key: 'k',
  });
  const beside = `GET console/sessions/${(await agent.session(project)).opened.session_id}/review`;
  expect((await review(person)).cannot_accept).toBeUndefined();
  await sender.ok('submit_workbench_work', {
    session_id: session.opened.session_id,
    title: 'a',
    instruction: 'a',
    idempotency_key: 'k',
    execution: { kind: 'runner', agent_id, provider_id: 'scribe' },
  });
  for (const { cannot_accept } of [await review(person), await person.api.ok(beside)])
    expect(cannot_accept).toContain('second person');
});

test('only a person who may accept clears changed tests and checks, and only as they saw them', async () => {
  const tests = (n) =>
    `require('node:test')('is ${n}', () => require('node:assert').equal(require('./n.js')(), ${n}));\n`;
  const dir = repository({
    'package.json': '{"scripts":{"test":"node --test"}}',
    'n.js': 'module.exports = () => 1;\n',
    'n.test.js': tests(1),
  });
  const { project, session, base, review, send } = await work(dir);
  const change = (n) => writeFiles(dir, { 'n.js': `module.exports = () => ${n};\n`, 'n.test.js': tests(n) });
  change(2);
  writeFiles(dir, { 'package.json': '{"scripts":{"test":"node --test --no-warnings"}}' });
  expect((await settle(session)).is).toBe('needs_evidence tests_changed checks_changed');

  const { fingerprint, departures } = (await review()).result;
  expect(departures).toMatchObject([
    { kind: 'tests', tests: ['is 1 (n.test.js)'], paths: ['n.test.js'] },
    { kind: 'check', subject: 'script "test" in package.json', paths: ['package.json'] },
  ]);
  expect((await lead.api.ok(`GET ${base}/side-by-side?fingerprint=${fingerprint}&path=n.test.js`)).rows).toEqual([
    { before: { line: 1, text: tests(1).trim() }, after: { line: 1, text: tests(2).trim() } },
  ]);

  const clearing = { fingerprint, keys: departures.map(({ key }) => key) };
  await team.user('watcher');
  await team.grant(project, 'watcher', 'viewer');
  expect((await send('clear', clearing, await signedIn(team, 'watcher'))).status).toBe(403);
  expect((await send('clear', { fingerprint, keys: ['made-up'] })).text).toContain('not as this page showed them');
  expect((await send('clear', clearing)).text).toBe('');
  expect((await settle(session)).is).toBe('ready_for_review');

  change(3);
  expect((await settle(session)).is).toBe('needs_evidence tests_changed');
});

test('work waits for review again once its acceptance is withdrawn, and a closed session cannot be accepted', async () => {
  const { session, send, accept, replace } = await work(repository({ 'a.txt': 'one\n' }));
  const { session_id } = session.opened;
  const waitsAfterFinish = async () => {
    await session.ok('finish_coding_task');
    return (await lead.api.ok('GET console/overview')).reviews.some(({ id }) => id === session_id);
  };
  await replace('a.txt', 'one', 'two');
  const fingerprint = await accept();
  expect(await waitsAfterFinish()).toBe(false);
  await send('request-changes', { fingerprint, message: 'Are you sure?' });
  expect(await waitsAfterFinish()).toBe(true);
  await agent.ok('close_session', { session_id });
  expect((await send('accept', { fingerprint })).body?.output.error_kind).toBe('session_closed');
});

describe('a commit', () => {
  test("holds the session's changes alone, and leaves the index, the checkout and HEAD as they were", async () => {
    const top = repository({
      'app/a.txt': LINES,
      'app/old.txt': 'moved\n',
      'app/crlf.txt': 'a\r\nb\r\n',
      '.gitattributes': 'crlf.txt text\n',
    });
    writeFiles(top, { 'app/a.txt': LINES.replace('line 1\n', 'my own work\n'), 'app/staged.txt': 'mine\n' });
    git(top, 'add', 'app/staged.txt');
    const { session, commit, replace, review } = await work(join(top, 'app'));
    await replace('a.txt', 'line 20', 'the end');
    await replace('crlf.txt', 'b', 'c');
    await session.ok('run_shell', {
      command: 'mv old.txt "né w.txt"; echo true > run.sh; chmod +x run.sh; ln -s a.txt link',
    });
    const state = () => [
      readFileSync(join(top, '.git/index')),
      git(top, 'rev-parse', 'HEAD'),
      readFileSync(join(top, 'app/a.txt')),
    ];
    const before = state();
    expect((await commit()).text).toBe('');
    expect(state()).toEqual(before);
    expect(git(top, '-c', 'core.quotePath=off', 'diff', '--no-renames', '--name-status', 'main', 'accepted')).toBe(
      'M\tapp/a.txt\nM\tapp/crlf.txt\nA\tapp/link\nA\tapp/né w.txt\nD\tapp/old.txt\nA\tapp/run.sh\n',
    );
    expect([git(top, 'show', 'accepted:app/a.txt'), git(top, 'show', 'accepted:app/crlf.txt')]).toEqual([
      LINES.replace('line 20', 'the end'),
      'a\nc\n',
    ]);
    expect(git(top, 'ls-tree', 'accepted', 'app/link', 'app/run.sh')).toMatch(/^120000 .*\n100755 /);
    expect(git(top, 'log', '-1', '--format=%an <%ae>%n%B', 'accepted')).toBe(
      'lead <lead@example.com>\nDo it\n\n# Not a comment\n\n',
    );
    expect((await review()).result.decision).toMatchObject({
      branch: 'accepted',
      commit: git(top, 'rev-parse', 'accepted').trim(),
    });
    for (const [branch, cause] of [
      ['accepted', 'exists'],
      ['-D', 'not a valid'],
      ['a..b', 'not a valid'],
    ])
      expect((await commit(branch)).body.error).toContain(cause);
  });

  test('keeps CRLF in a file that was committed so before text=auto was set', async () => {
    const dir = repository({ 'old.txt': 'a\r\nb\r\n' });
    writeFiles(dir, { '.gitattributes': '* text=auto\n', 'new.txt': 'a\r\nb\r\n' });
    commitAll(dir);
    const { commit, replace } = await work(dir);
    await replace('old.txt', 'b', 'c');
    await replace('new.txt', 'b', 'c');
    expect((await commit()).text).toBe('');
    expect(['old.txt', 'new.txt'].map((name) => git(dir, 'show', `accepted:${name}`))).toEqual([
      'a\r\nc\r\n',
      'a\nc\n',
    ]);
  });

  test('can be the first of a repository, on any branch but the one checked out', async () => {
    const dir = folder();
    git(dir, 'init', '--quiet', '--initial-branch=main');
    const { session, commit } = await work(dir);
    await session.ok('write_project_file', { path: 'a.txt', content: 'a\n' });
    expect([(await commit('main')).status, (await commit()).status, git(dir, 'show', 'accepted:a.txt')]).toEqual([
      409,
      204,
      'a\n',
    ]);
  });

  test.each([
    ['uncommitted when the session began', (dir) => writeFiles(dir, { 'a.txt': 'one, and mine\n' })],
    ['needs a Git filter', (dir) => writeFiles(dir, { '.gitattributes': '*.txt filter=crypt\n' })],
    [
      'is in a submodule',
      (dir) => (
        cpSync(repository({ 'a.txt': 'one\n' }), join(dir, 'lib'), { recursive: true }),
        commitAll(dir),
        'lib/a.txt'
      ),
    ],
  ])('is refused where the file "%s"', async (cause, prepare) => {
    const dir = repository({ 'a.txt': 'one\n' });
    const path = prepare(dir) ?? 'a.txt';
    const { commit, replace } = await work(dir);
    await replace(path, 'one', 'two');
    expect([(await commit()).body.error, git(dir, 'branch', '--list', 'accepted')]).toEqual([
      expect.stringContaining(cause),
      '',
    ]);
  });
});

test('with the runner away, the review shows the sealed diff and says why', async () => {
  const { session, review, replace } = await work(repository({ 'a.txt': 'one\n' }));
  await replace('a.txt', 'one', 'two');
  await session.ok('finish_coding_task');
  await runner.stop();
  const { result, diff } = await review();
  expect([result.changes, result.unavailable, diff.sections[0].text]).toEqual([
    undefined,
    expect.stringContaining('runner'),
    expect.stringContaining('+two'),
  ]);
});
