import { expect, test } from '@jest/globals';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder, git, repository, writeFiles } from '../../support/folders.js';
import { signedIn } from '../../support/visitor.js';
import { settle } from '../validation/endings.js';
import { workshop } from './workshop.js';

const shop = workshop();
const { work } = shop;

test("the patch turns the session's starting files into the accepted ones, byte for byte", async () => {
  const dir = folder({ 'crlf.txt': 'a\r\nb', 'latin.txt': Buffer.from('caf\xe9\n', 'latin1'), 'gone.txt': 'a\n' });
  const copy = folder();
  cpSync(dir, copy, { recursive: true });
  const { base, session, accept, revise, get } = await work(dir);
  const after = {
    'crlf.txt': Buffer.from('a\r\nB'),
    'latin.txt': Buffer.from('th\xe9\n', 'latin1'),
    'né b.bin': Buffer.from([0, 255, 1]),
  };
  writeFiles(dir, {
    ...after,
    '.env': 'SECRET=private\n',
    'huge.txt': 'a'.repeat(2 ** 20 + 1),
    'mine.txt': 'private\n',
  });
  await session.ok('run_shell', { command: 'rm gone.txt' });
  await revise();
  writeFiles(dir, { 'crlf.txt': 'later' });
  await accept('mine.txt');
  expect((await get()).decision).toMatchObject({
    verdict: 'accepted',
    reviewer: 'lead',
    left_out: ['mine.txt'],
    omitted: ['huge.txt'],
  });
  expect((await session.ok('read_session_handoff')).handoff_brief.review).toEqual({
    verdict: 'accepted',
    by: 'lead',
    holds: false,
  });

  const response = await fetch(`${shop.team.url}/api/${base}/revisions/1/patch`, {
    headers: { cookie: shop.lead.cookie },
  });
  const patch = Buffer.from(await response.arrayBuffer());
  expect(patch.includes('private')).toBe(false);
  git(copy, 'apply', '--whitespace=nowarn', join(folder({ 'a.patch': patch }), 'a.patch'));
  for (const [name, bytes] of Object.entries(after)) expect(readFileSync(join(copy, name))).toEqual(bytes);
  expect(() => readFileSync(join(copy, 'gone.txt'))).toThrow('ENOENT');
});

test("a file that may not be the session's is neither accepted nor left out without a word", async () => {
  const dir = repository({ 'a.txt': 'one\n' });
  const { send, replace, finish, get } = await work(dir);
  await replace('a.txt', 'one', 'two');
  writeFiles(dir, { 'sneaked.txt': 'in\n' });
  await finish();
  const refusals = [{}, { left_out: [0, 1] }, { left_out: [2] }].map(
    async (choice) => (await send('accept', choice)).body.error,
  );
  expect(await Promise.all(refusals)).toEqual(
    ['sneaked.txt', 'Every file', 'no such file'].map((words) => expect.stringContaining(words)),
  );
  expect((await send('delivery', { branch: 'b', message: 'm' })).status).toBe(404);
  expect((await get()).decision).toBeUndefined();
});

test("a person's look is no evidence, and leaves nothing in the ledger", async () => {
  const { session, live, replace } = await work(repository({ 'a.md': 'one\n' }));
  await replace('a.md', 'one', 'two');
  expect((await live()).diff.sections[0].text).toContain('+two');
  await session.ok('get_work_result_state');
  expect((await shop.agent.ok('session_summary', { session_id: session.opened.session_id })).counts.calls).toBe(2);
  const { acceptance } = await session.ok('finish_coding_task', { include_diff: false });
  expect(acceptance.reason_codes).toContain('review_missing');
});

test('where a second person is required, nobody accepts work that their agent had a hand in', async () => {
  const { project, session, finish, base, replace } = await work(repository({ 'a.txt': 'one\n' }));
  await shop.team.admin.ok(`PATCH projects/${project}/policy`, { second_person: true });
  const helper = await shop.team.user('helper');
  const people = [shop.lead];
  for (const [name, role] of [['helper', 'developer'], ['viewer', 'viewer'], ['stranger'], ['peer', 'developer']]) {
    people.push(await signedIn(shop.team, name));
    if (role) await shop.team.grant(project, name, role);
  }
  await replace('a.txt', 'one', 'two');
  await helper.ok('write_project_file', { session_id: session.opened.session_id, path: 'b.txt', content: 'a' });
  await finish();
  const statuses = [];
  for (const who of people) statuses.push((await who.api.send(`POST ${base}/revisions/1/accept`)).status);
  expect(statuses).toEqual([403, 403, 403, 404, 204]);
});

test('work in the same folder counts as a hand in a session, whichever session or project it named', async () => {
  const dir = repository({ 'sub/a.txt': 'one\n' });
  const { project, session, base, replace } = await work(dir);
  const inner = (await work(join(dir, 'sub'))).project;
  const elsewhere = (await work(folder())).project;
  const [other, person] = [await shop.team.user('other'), await signedIn(shop.team, 'other')];
  for (const id of [project, inner, elsewhere]) await shop.team.grant(id, 'other', 'developer');
  await shop.team.admin.ok(`PATCH projects/${project}/policy`, { second_person: true, commands: 'ask' });
  const mayAccept = async ({ opened }) =>
    !(await person.api.ok(`GET console/sessions/${opened.session_id}/review`)).cannot_accept;

  const theirs = await other.session(project);
  await theirs.ok('read_files', { items: [{ path: 'sub/a.txt' }] });
  await theirs.fails('run_shell', { command: 'touch parked' });
  await other.ok('write_project_file', { project: elsewhere, path: 'a.txt', content: 'a' });
  await replace('sub/a.txt', 'one', 'two');
  expect([
    (await person.api.send(`POST ${base}/undo`, { paths: ['sub/a.txt'] })).status,
    await mayAccept(session),
  ]).toEqual([200, true]);

  await shop.team.admin.ok(`PATCH projects/${project}/policy`, { commands: 'auto' });
  for (const act of [
    () => other.ok('write_project_file', { project, path: 'b.txt', content: 'a' }),
    () => theirs.fails('run_shell', { command: 'touch c.txt; exit 1' }),
    () => other.ok('write_project_file', { project: inner, path: 'd.txt', content: 'a' }),
  ]) {
    const later = await shop.agent.session(project);
    const before = await mayAccept(later);
    await act();
    expect([before, await mayAccept(later)]).toEqual([true, false]);
  }
});

test('a provider that someone sent into a session from the Workbench counts as their hand in it', async () => {
  const { project, session, as } = await work(repository({ 'a.txt': 'one\n' }));
  await shop.team.admin.ok(`PATCH projects/${project}/policy`, { second_person: true });
  const [sender, person] = [await shop.team.user('sender'), await signedIn(shop.team, 'sender')];
  await shop.team.grant(project, 'sender', 'developer');
  const { agent_id } = await sender.ok('create_agent_identity', {
    handle: 'a',
    display_name: 'a',
    idempotency_key: 'k',
  });
  const beside = `GET console/sessions/${(await shop.agent.session(project)).opened.session_id}/review`;
  expect((await as(person).review()).cannot_accept).toBeUndefined();
  await sender.ok('submit_workbench_work', {
    session_id: session.opened.session_id,
    title: 'a',
    instruction: 'a',
    idempotency_key: 'k',
    execution: { kind: 'runner', agent_id, provider_id: 'scribe' },
  });
  for (const { cannot_accept } of [await as(person).review(), await person.api.ok(beside)])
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
  const { project, session, base, get, send, as } = await work(dir);
  const change = (n) => writeFiles(dir, { 'n.js': `module.exports = () => ${n};\n`, 'n.test.js': tests(n) });
  change(2);
  writeFiles(dir, { 'package.json': '{"scripts":{"test":"node --test --no-warnings"}}' });
  expect((await settle(session)).is).toBe('needs_evidence tests_changed checks_changed');

  const { departures } = (await get()).evidence;
  expect(departures).toMatchObject([
    { kind: 'tests', tests: ['is 1 (n.test.js)'], paths: ['n.test.js'] },
    { kind: 'check', subject: 'script "test" in package.json', paths: ['package.json'] },
  ]);
  expect((await shop.lead.api.ok(`GET ${base}/side-by-side/${departures[0].side_keys[0]}`)).rows).toEqual([
    { before: { line: 1, text: tests(1).trim() }, after: { line: 1, text: tests(2).trim() } },
  ]);

  const clearing = { keys: departures.map(({ key }) => key) };
  await shop.team.user('watcher');
  await shop.team.grant(project, 'watcher', 'viewer');
  expect((await as(await signedIn(shop.team, 'watcher')).send('clear', clearing)).status).toBe(403);
  expect((await send('clear', { keys: ['made-up'] })).text).toContain('no such change');
  expect((await send('clear', clearing)).text).toBe('');
  expect((await get()).state).toBe('ready_for_review');
  expect((await settle(session)).is).toBe('ready_for_review');

  change(3);
  expect((await settle(session)).is).toBe('needs_evidence tests_changed');
});

test('work waits for review until it is judged or dismissed, and again once its acceptance is withdrawn', async () => {
  const { id, done, accept, replace, finish } = await work(repository({ 'a.txt': 'one\n' }));
  const waits = async () => (await shop.lead.api.ok('GET console/overview')).reviews.some((row) => row.id === id);
  const waitsAfterFinish = () => finish().then(waits);
  await replace('a.txt', 'one', 'two');
  expect(await waitsAfterFinish()).toBe(true);
  await done('dismiss');
  expect([await waits(), await waitsAfterFinish()]).toEqual([false, true]);
  await accept();
  expect(await waitsAfterFinish()).toBe(false);
  await done('request-changes', { message: 'Are you sure?' });
  expect(await waitsAfterFinish()).toBe(true);
  await shop.agent.ok('close_session', { session_id: id });
  expect(await waits()).toBe(true);
});

test('an acceptance is of one revision, which a finish replaces only if it has something else to say', async () => {
  const { session, accept, replace, finish, get } = await work(repository({ 'a.md': 'one\n' }));
  await replace('a.md', 'one', 'two');
  await finish({ include_diff: false });
  await accept();
  await settle(session);
  expect(await get()).toEqual(expect.not.objectContaining({ decision: expect.anything() }));
  await accept();
  await session.ok('run_shell', { command: 'true', purpose: 'validation' });
  await finish();
  expect(await get()).toMatchObject({ number: 2, decision: { verdict: 'accepted' } });
});
