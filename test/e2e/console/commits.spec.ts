import { expect, test } from '@jest/globals';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { share } from '../../support/product.js';
import { reviewing } from '../../support/reviewing.js';
import { Visitor } from '../../support/visitor.js';
import { settle } from '../validation/endings.js';
import { LINES, SUM, workshop } from './workshop.js';

const shop = workshop();

async function work(dir: string) {
  const made = await shop.work(dir);
  const commit = async (order = {}) => {
    await made.finish();
    await made.accept();
    return made.deliver(order);
  };
  return { ...made, commit };
}
const changedBy = (dir: string) =>
  git(dir, '-c', 'core.quotePath=off', 'diff', '--no-renames', '--name-status', 'main', 'accepted');
const claimsIn = (dir: string) =>
  JSON.parse(
    Buffer.from(JSON.parse(git(dir, 'notes', '--ref=farhand', 'show', 'accepted')).payload, 'base64').toString(),
  ).predicate;

test("a commit holds the session's changes alone, and leaves the index, the checkout and HEAD as they were", async () => {
  const top = repository({
    'app/a.txt': LINES,
    'app/old.txt': 'moved\n',
    'app/crlf.txt': 'a\r\nb\r\n',
    '.gitattributes': 'crlf.txt text\n',
  });
  writeFiles(top, { 'app/a.txt': LINES.replace('line 18\n', 'my own work\n'), 'app/staged.txt': 'mine\n' });
  git(top, 'add', 'app/staged.txt');
  const { session, commit, replace, deliver } = await work(join(top, 'app'));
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

  const made = await commit({ message: 'Do it\r\n\r\n# Not a comment' });
  expect(made).toMatchObject({ state: 'done', commit: git(top, 'rev-parse', 'accepted').trim() });
  expect(state()).toEqual(before);
  expect(changedBy(top)).toBe(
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
  expect((await deliver()).commit).toBe(made.commit);
  for (const [branch, cause] of [
    ['main', 'exists'],
    ['-D', 'not a valid'],
    ['a..b', 'not a valid'],
  ])
    expect((await deliver({ branch })).problem).toContain(cause);
});

test('line endings are as the repository wants them, and are no reason to check again', async () => {
  const dir = repository({ 'old.md': 'a\r\nb\r\n' });
  writeFiles(dir, { '.gitattributes': '* text=auto\n', 'new.md': 'a\r\nb\r\n', 'other.md': 'a\r\n' });
  commitAll(dir);
  const { commit, replace } = await work(dir);
  for (const name of ['old.md', 'new.md']) await replace(name, 'b', 'c');
  expect((await commit()).evidence).toBeUndefined();
  expect(['old.md', 'new.md'].map((name) => git(dir, 'show', `accepted:${name}`))).toEqual(['a\r\nc\r\n', 'a\nc\n']);
});

test('a commit can be the first of a repository, on any branch but the one checked out', async () => {
  const dir = folder();
  git(dir, 'init', '--quiet', '--initial-branch=main');
  const { session, commit, deliver } = await work(dir);
  await session.ok('write_project_file', { path: 'a.txt', content: 'a\n' });
  expect((await commit({ branch: 'main' })).problem).toContain('checked out');
  expect([(await deliver()).state, git(dir, 'show', 'accepted:a.txt')]).toEqual(['done', 'a\n']);
});

test.each([
  ['uncommitted when it began', (dir) => writeFiles(dir, { 'a.txt': 'one, and mine\n' })],
  ['never been committed', (dir) => (writeFiles(dir, { 'mine.txt': 'one\n' }), 'mine.txt')],
  ['Git filter crypt', (dir) => writeFiles(dir, { '.gitattributes': 'a.txt filter=crypt\n' })],
  ['too large', (dir) => (writeFiles(dir, { 'a.txt': `one${'\n'.repeat(2 ** 20)}` }), void commitAll(dir))],
  [
    'in a submodule',
    (dir) => (
      cpSync(repository({ 'a.txt': 'one\n' }), join(dir, 'lib'), { recursive: true }),
      commitAll(dir),
      'lib/a.txt'
    ),
  ],
])('a file in the way is named, and can be left out: %s', async (cause, prepare) => {
  const dir = repository({ 'a.txt': 'one\n', 'b.md': 'one\n' });
  const path = prepare(dir) ?? 'a.txt';
  const { commit, replace, goOn } = await work(dir);
  for (const name of [path, 'b.md']) await replace(name, 'one', 'two');
  expect((await commit()).obstacles).toEqual([{ path, reason: expect.stringContaining(cause) }]);
  expect(git(dir, 'branch', '--list', 'accepted')).toBe('');
  expect([(await goOn({ leave_out: true })).state, changedBy(dir)]).toEqual(['done', 'M\tb.md\n']);
});

test('other files than those that were checked are checked by themselves, whatever the folder holds by then', async () => {
  const dir = repository(SUM);
  const { id, session, replace, accept, deliver } = await work(dir);
  await replace('sum.js', 'a - b', 'a + b');
  writeFiles(dir, { 'mine.js': 'exports.mine = 1;\n' });
  expect((await settle(session)).is).toBe('ready_for_review');
  await shop.agent.ok('close_session', { session_id: id });
  writeFiles(dir, { 'sum.js': 'broken(' });
  rmSync(join(dir, 'sum.test.js'));
  await accept('mine.js');
  expect(await deliver()).toMatchObject({
    state: 'done',
    evidence: { checks: [{ standing: 'passed', job_id: expect.any(String) }] },
  });
  expect([changedBy(dir), claimsIn(dir).verdict, readFileSync(join(dir, 'sum.js'), 'utf8')]).toEqual([
    'M\tsum.js\n',
    'proven',
    'broken(',
  ]);
});

test.each(['left out', 'never committed'])(
  'work that leans on a file which is %s is held, and never signed as proven',
  async (how) => {
    const dir = repository({ ...SUM, 'sum.js': 'exports.sum = (a, b) => a + b;\n' });
    const helper = () => writeFiles(dir, { 'plus.js': 'module.exports = (a, b) => a + b;\n' });
    if (how === 'never committed') helper();
    const { session, replace, accept, deliver, goOn } = await work(dir);
    if (how === 'left out') helper();
    await replace('sum.js', '(a, b) => a + b', "require('./plus.js')");
    expect((await settle(session)).is).toBe('ready_for_review');
    await accept(...(how === 'left out' ? ['plus.js'] : []));
    expect(await deliver()).toMatchObject({
      state: 'stopped',
      is_weaker: true,
      evidence: { acceptance: { state: 'failed' } },
    });
    expect(git(dir, 'branch', '--list', 'accepted')).toBe('');
    expect((await goOn({ anyway: true })).state).toBe('done');
    expect(claimsIn(dir)).toMatchObject({ verdict: 'failed', checks: [{ name: 'test (node)', result: 'failed' }] });
  },
);

test('where commands are denied, nothing is run for a commit and nothing is claimed', async () => {
  const dir = repository(SUM);
  writeFiles(dir, { 'mine.js': '' });
  const { project, session, replace, accept, deliver } = await work(dir);
  await replace('sum.js', 'a - b', 'a + b');
  await settle(session);
  await shop.team.admin.ok(`PATCH projects/${project}/policy`, { commands: 'deny' });
  await accept();
  expect(await deliver()).toMatchObject({
    is_weaker: true,
    evidence: { checks: [], acceptance: { state: 'needs_evidence' } },
  });
});

test('a moved file leaves its uncommitted lines behind', async () => {
  const dir = repository({ 'a.md': LINES });
  writeFiles(dir, { 'a.md': `${LINES}private\n` });
  const { session, commit } = await work(dir);
  await session.ok('run_shell', { command: 'mv a.md b.md' });
  expect([(await commit()).state, git(dir, 'show', 'accepted:b.md')]).toEqual(['done', LINES]);
});

test('attributes that are not in the commit do not change how it stores a file', async () => {
  const dir = repository({ 'a.md': 'one\n' });
  writeFiles(dir, { '.gitattributes': '*.md filter=lfs\n' });
  const { replace, commit } = await work(dir);
  await replace('a.md', 'one', 'two');
  expect([(await commit()).state, git(dir, 'show', 'accepted:a.md')]).toEqual(['done', 'two\n']);
});

test('a commit that was never pushed is replaced by the next, and is not its parent', async () => {
  const dir = repository({ 'a.md': 'one\n' });
  const { replace, commit } = await work(dir);
  await replace('a.md', 'one', 'private');
  await commit();
  await replace('a.md', 'private', 'two');
  await commit();
  expect(git(dir, 'log', '--patch', 'accepted').match(/^\+\w+/gm)).toEqual(['+two', '+one']);
});

test.each([
  ['proven', {}],
  ['unproven', { 'lib/a.txt': 'uncommitted\n' }],
])('a commit beside a submodule is %s when that holds %j', async (verdict, files) => {
  const dir = repository({ 'a.md': 'one\n' });
  cpSync(repository({ 'a.txt': 'one\n' }), join(dir, 'lib'), { recursive: true });
  commitAll(dir);
  writeFiles(dir, files);
  const { session, replace, accept, deliver, goOn } = await work(dir);
  await replace('a.md', 'one', 'two');
  await settle(session);
  await accept();
  if ((await deliver()).is_weaker) await goOn({ anyway: true });
  expect([claimsIn(dir).verdict, changedBy(dir)]).toEqual([verdict, 'M\ta.md\n']);
});

test("checking a commit again does not wash out the session's other failures", async () => {
  const dir = repository(SUM);
  writeFiles(dir, { 'notes.md': 'mine\n' });
  const { session, replace, accept, deliver } = await work(dir);
  await replace('sum.js', 'a - b', 'a + b');
  await session.fails('run_shell', { command: 'grep -q "a - b" sum.js', purpose: 'validation' });
  expect((await settle(session)).acceptance.state).toBe('failed');
  await accept();
  await deliver();
  expect(claimsIn(dir)).toMatchObject({ verdict: 'failed', checks: [{ result: 'passed' }] });
});

test('under share, the author is the person whom Git knows', async () => {
  const home = folder({ '.gitconfig': '[user]\nname = Zoé\nemail = home@example.com\n' });
  const dir = repository({ 'a.txt': 'a\n' });
  git(dir, 'config', 'user.email', 'work@example.com');
  const shared = await share(dir, { env: { HOME: home } });
  const [session, person] = [await shared.session(), new Visitor(shared.url)];
  await person.go('/sign-in', { code: shared.sign_in_code });
  writeFiles(dir, { 'a.txt': 'b\n' });
  await session.ok('finish_coding_task');
  const { accept, deliver } = reviewing(person, session.opened.session_id);
  await accept();
  await deliver();
  expect(git(dir, 'log', '-1', '--format=%an <%ae>', 'accepted')).toBe('Zoé <work@example.com>\n');
});
