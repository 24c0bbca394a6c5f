import { beforeAll, describe, expect, test } from '@jest/globals';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { githubToken, noise, privateKey } from '../../support/made-up-secrets.js';
import { startRunner, startServer } from '../../support/product.js';

const rows = (count: number, word: string) => Array.from({ length: count }, (_, at) => `${word} ${at + 1}\n`).join('');
const [PASSWORD, TOKEN, KEY] = [noise(24, 'history'), githubToken(), privateKey()];
const FIRST = 'Add the first files';
const PRICES = rows(30, 'price');

const shop = repository({ 'src/old.js': PRICES, 'gone.txt': 'soon\n' });
const vault = repository({ '.env': `PASSWORD=${PASSWORD}\n`, 'old.env': rows(9, 'hunter'), 'key.txt': KEY.join('\n') });
const mono = repository({ 'other/a.txt': rows(9, 'foreign'), 'app/own.txt': 'own\n' });
const unborn = folder();
let caller: Caller;

function commit(dir: string, message: string, files = {}, ...command: string[]) {
  if (command.length > 0) git(dir, ...command);
  writeFiles(dir, files);
  commitAll(dir, message);
}

const log = (args = {}, project = 'shop') => caller.ok('read_git_log', { project, ...args });
const subjects = async (args = {}, project = 'shop') =>
  (await log(args, project)).commits.map(({ subject }) => subject);

beforeAll(async () => {
  const taxed = PRICES.replace('price 5\n', 'price 5 + tax\n');
  commit(shop, 'Add tax\n\nThe law asks for it.', { 'src/old.js': taxed });
  commit(shop, 'Rename', {}, 'mv', 'src/old.js', 'src/né w.js');
  commit(shop, 'Write notes', { 'notes.txt': 'un cafe\u0301\r\n--upload-pack -c x=y\r\n' }, 'rm', '-q', 'gone.txt');
  commit(shop, 'Round', { 'src/né w.js': taxed.replace('price 25\n', 'round(25)\n').replace('+ tax', '+ vat') });
  git(shop, 'tag', 'v1');
  // None of these may change what is read.
  for (const setting of ['color.ui always', 'log.follow true', 'diff.noprefix true', 'log.showRoot false'])
    git(shop, 'config', ...setting.split(' '));

  commit(vault, `Use ${TOKEN}`, { 'app.js': `login("${PASSWORD}", "${TOKEN}");\n` });
  commit(vault, 'Move', {}, 'mv', 'old.env', 'settings.txt');
  commit(mono, 'Elsewhere', { 'other/b.txt': 'b\n' });
  commit(mono, 'Adopt', {}, 'mv', 'other/a.txt', 'app/a.txt');
  git(unborn, 'init', '--quiet');

  const server = await startServer();
  caller = server.caller;
  await startRunner(server.url, { shop, vault, app: join(mono, 'app'), unborn, plain: folder() });
});

describe('commits', () => {
  test("have WebCodex's fields, and read as a table", async () => {
    const hash = git(shop, 'rev-parse', 'HEAD').trim();
    expect(await caller.ok('git_log', { project: 'shop', limit: 1 })).toMatchObject({
      count: 1,
      truncated: true,
      commits: [
        {
          hash,
          short_hash: hash.slice(0, 7),
          subject: 'Round',
          author_name: 'Farhand tests',
          author_email: 'tests@farhand.invalid',
          author_date: expect.stringMatching(/^\d{4}-\d\d-\d\dT/),
          refs: ['HEAD', 'main', 'v1'],
        },
      ],
    });
    expect(await caller.text('git_log', { project: 'shop', skip: 3 })).toMatch(
      /^commits \(hash\|date\|author\|subject\):\n\w{7}\|[\d-]{10}\|Farhand tests\|Add tax\n.*first files$/,
    );
  });

  test.each([
    [{ path: 'src' }, ['Round', 'Rename', 'Add tax', FIRST]],
    [{ path: 'src/né w.js' }, ['Round', 'Rename', 'Add tax', FIRST]],
    [{ path: 'src/né w.js', skip: 2 }, ['Add tax', FIRST]],
    [{ path: 'gone.txt' }, ['Write notes', FIRST]],
    [{ head_commit: 'v1~3' }, ['Add tax', FIRST]],
    [{ text: '+ tax' }, ['Round', 'Add tax']],
    [{ text: '+ tax', skip: 1 }, ['Add tax']],
    [{ text: 'ROUND(', ignore_case: true }, ['Round']],
    [{ text: 'CAFÉ', ignore_case: true }, ['Write notes']],
    [{ text: 'caf\u00e9\n--upload' }, ['Write notes']],
    [{ text: '--upload-pack' }, ['Write notes']],
    [{ text: '-c x=y' }, ['Write notes']],
    [{ text: 'tax', path: 'notes.txt' }, []],
    [{ path: 'src/né w.js', start_line: 5 }, ['Round', 'Add tax', FIRST]],
    [{ path: 'src/né w.js', start_line: 20, end_line: 999 }, ['Round', FIRST]],
  ])('are picked by %j', async (args, expected) => {
    expect(await subjects(args)).toEqual(expected);
  });

  test('found by text show its files, or only its hunks with the message', async () => {
    expect((await log({ text: '+ tax' })).commits.map(({ files }) => files)).toEqual([['src/né w.js'], ['src/old.js']]);
    const [round, tax] = (await log({ text: '+ tax', include_diff: true })).commits;
    expect(round.diff).toContain('-price 5 + tax\n+price 5 + vat\n');
    expect(round.diff).not.toContain('round(25)');
    expect(tax.body).toBe('The law asks for it.');
  });

  test('lines count in the working file, and pages stay put when a commit is made', async () => {
    const path = 'src/né w.js';
    writeFiles(shop, { [path]: `new\nnew\n${git(shop, 'show', `HEAD:${path}`)}` });
    expect(await log({ path, start_line: 1, end_line: 2 })).toMatchObject({
      commits: [],
      note: expect.stringMatching(/^None/),
    });
    const first = await log({ path, start_line: 7, limit: 1 });
    expect(first.commits[0].diff).toMatch(/^@@ -5(,1)? \+5(,1)? @@.*\n-price 5 \+ tax\n\+price 5 \+ vat\n$/);
    commitAll(shop, 'Later');
    const [second] = (await caller.ok('read_git_log', first.suggested_call.arguments)).commits;
    expect(second).toMatchObject({ subject: 'Add tax', diff: expect.stringContaining('+++ b/src/old.js\n') });
  });

  test('large diffs are cut, and the pages stay within the budget', async () => {
    for (let at = 0; at < 5; at++) commit(shop, `Bulk ${at}`, { [`bulk/${at}.txt`]: rows(3000, `"é" ${at}`) });
    const seen = [];
    for (let args = { path: 'bulk', include_diff: true }; args;) {
      const page = await log(args);
      expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThanOrEqual(24 * 1024);
      seen.push(...page.commits.map(({ subject, diff_truncated }) => diff_truncated && subject));
      args = page.suggested_call?.arguments;
    }
    expect(seen).toEqual(['Bulk 4', 'Bulk 3', 'Bulk 2', 'Bulk 1', 'Bulk 0']);
  });
});

describe('what is not shown', () => {
  test.each([
    { include_diff: true },
    { text: 'login', include_diff: true },
    { path: 'app.js', start_line: 1 },
    { path: 'key.txt', start_line: 3, end_line: KEY.length - 1 },
    { path: 'settings.txt', include_diff: true },
    { path: 'settings.txt', start_line: 1, end_line: 9 },
  ])('%j gives no secret and names no secret file', async (args) => {
    const shown = JSON.stringify(await log(args, 'vault'));
    for (const secret of [PASSWORD, TOKEN, ...KEY.slice(1, -1), 'hunter', '.env']) expect(shown).not.toContain(secret);
  });

  test('a key is masked line by line', async () => {
    const { commits } = await log({ path: 'key.txt', start_line: 3, end_line: 4 }, 'vault');
    expect(commits[0].diff).toMatch(/@@\n\+\[redacted]\n\+\[redacted]\n$/);
  });

  test("a guess at a secret file's text is not confirmed", async () => {
    const guess = (text: string) => log({ text, limit: 1 }, 'vault');
    expect(await guess(`PASSWORD=${PASSWORD.slice(0, 3)}`)).toEqual(await guess('PASSWORD=???'));
  });

  test('a project in a subfolder has only its own history', async () => {
    expect(await subjects({}, 'app')).toEqual(['Adopt', FIRST]);
    expect(await subjects({ text: 'foreign' }, 'app')).toEqual(['Adopt']);
    for (const args of [{ start_line: 1 }, { include_diff: true }])
      expect(JSON.stringify(await log({ path: 'a.txt', ...args }, 'app'))).not.toContain('other/');
    expect((await log({ path: 'own.txt', start_line: 1 }, 'app')).commits[0].diff).toMatch(/^@@.*\n\+own\n$/);
  });
});

test('an empty answer says why', async () => {
  expect(await caller.text('git_log', { project: 'unborn' })).toBe(
    'commits=none\nnote: The repository has no commits yet.',
  );
  expect((await log({ path: 'no/such.txt' })).note).toMatch(/No commit has this path/);
});

test.each([
  [{ project: 'plain' }, 'not_a_repository'],
  [{ project: 'vault', path: '.env' }, 'sensitive_path'],
  [{ project: 'app', path: '../other' }, 'invalid_path'],
  [{ head_commit: 'nowhere' }, 'unknown_commit'],
  [{ head_commit: '--all' }, 'invalid_arguments'],
  [{ start_line: 1 }, 'invalid_arguments'],
  [{ path: 'src', start_line: 1 }, 'not_file'],
  [{ path: 'gone.txt', start_line: 1 }, 'not_found'],
  [{ path: 'notes.txt', start_line: 3 }, 'invalid_arguments'],
  [{ path: 'notes.txt', start_line: 2, end_line: 1 }, 'invalid_arguments'],
  [{ path: 'notes.txt', start_line: 1, text: 'a' }, 'invalid_arguments'],
])('%j is refused', async (args, kind) => {
  expect((await caller.fails('read_git_log', { project: 'shop', ...args })).error_kind).toBe(kind);
});
