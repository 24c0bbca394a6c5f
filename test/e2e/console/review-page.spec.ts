import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeInBrowser, newPage, press, shows } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { git, repository, writeFiles } from '../../support/folders.js';
import { PASSWORD } from '../../support/visitor.js';
import { settle } from '../validation/endings.js';
import { LINES, SUM, workshop } from './workshop.js';
import { finished } from '../validation/workbench.js';

const MARKUP = '<img src=x onerror=alert(1)>';

const shop = workshop();
let page: Awaited<ReturnType<typeof newPage>>;
const region = (name: string) => page.getByRole('region', { name, exact: true });
const follow = (name: string | RegExp) => page.getByRole('link', { name }).first().click();
const confirm = (name: string) => press(page.getByRole('dialog'), name);
const open = (id: string) => page.goto(`${shop.team.url}/console/sessions/${id}`);
const shownFiles = () => page.locator('.file .toggle').allInnerTexts();

describeInBrowser('the review page', () => {
  beforeAll(async () => {
    page = await newPage();
    await page.goto(`${shop.team.url}/console`);
    await page.getByLabel('Username').fill('lead');
    await page.getByLabel('Password').fill(PASSWORD);
    await page.keyboard.press('Enter');
    await shows(page, 'Inbox');
  });
  afterEach(() => expect(page.problems).toEqual([]));

  test('work goes from a finish to a pull request, with a person writing in the folder and the runner away', async () => {
    const dir = repository({ ...SUM, 'docs/guide.md': LINES });
    const remote = shop.forge.host(dir);
    const { session, replace, finish } = await shop.work(dir, `Fix sum ${MARKUP}`);
    await replace('sum.js', 'a - b;', `a + b || '${MARKUP}';`);
    await replace('docs/guide.md', 'line 10', 'It adds.');
    writeFiles(dir, { 'mine.md': 'My own notes\n' });
    await finish({ summary: `It subtracted. ${MARKUP}` });
    await settle(session);
    git(dir, 'stash', '--include-untracked');
    await shop.runner.stop();

    await region('Work to review').getByRole('link').click();
    await shows(region('What the agent says'), `It subtracted. ${MARKUP}`);
    await shows(region('Evidence'), 'Proven');
    await shows(region('mine.md'), 'Someone else');
    expect(await page.locator('.added .hljs-string').textContent()).toBe(`'${MARKUP}'`);
    await press(region('docs/guide.md'), 'Comment on line 10');
    await page.getByLabel('Your comment on line 10').fill('Say more');
    await press(region('docs/guide.md'), 'Comment on line 11');
    await page.keyboard.press('Escape');
    expect(await page.getByLabel('Your comment on lines 10–11').inputValue()).toBe('Say more');
    await page.shot('commenting');
    await press(page, 'Add to review');
    await shows(region('docs/guide.md'), 'Draft');
    await press(region('sum.js'), 'Comment on old line 1');
    await page.getByLabel('Your comment on line 1').fill('Was this ever right?');
    await press(page, 'Add to review');
    await shows(region('sum.js'), 'Draft');
    await page.reload();
    await press(page, 'Request changes (2)');
    await confirm('Send');
    await shows(page, 'Changes requested by lead');

    await shop.runner.start();
    git(dir, 'stash', 'pop');
    const { inbox } = await session.ok('list_project_files');
    expect(inbox.map(({ message }) => message).slice(1)).toEqual([
      'docs/guide.md:10-11\n> It adds.\n> line 11\nSay more',
      'sum.js:1 (before your change)\n> exports.sum = (a, b) => a - b;\nWas this ever right?',
    ]);
    await replace('docs/guide.md', 'It adds.', 'It adds two numbers.');
    await finish({
      summary: 'It adds, and the guide says so.',
      answers: [{ message_id: inbox[2].message_id, answer: 'Never.' }],
    });
    await settle(session);
    await shows(page, 'There is a later revision, number 4');
    expect(await page.getByText('two numbers').count()).toBe(0);
    await press(page, 'Show the latest');
    await shows(page, 'only what has changed since revision 2');
    await shows(region('docs/guide.md').locator('.removed'), 'It adds.');
    expect(await shownFiles()).toEqual(['docs/guide.md']);
    const comments = await region('Comments').getByRole('article').allInnerTexts();
    expect(comments).toEqual([
      expect.stringContaining('Lines changed'),
      expect.stringMatching(/Lines unchanged[^]*The agent: Never\./),
    ]);
    await page.shot('since');

    await shop.runner.stop();
    await press(page, 'Accept');
    await confirm('Accept');
    await page.getByRole('radiogroup', { name: 'mine.md' }).getByLabel('Leave out').check();
    await page.shot('accept');
    await confirm('Accept');
    await shows(page, 'Left out: mine.md');
    await press(page, 'Open a pull request');
    await shows(page.getByRole('dialog'), remote.url);
    await page.shot('deliver');
    await confirm('Deliver');
    await shows(page, 'The delivery waits for the runner');
    await shop.runner.start();
    const link = await page.getByRole('link', { name: 'View the pull request' }).getAttribute('href');
    await shows(region('Evidence for the commit'), 'Proven');
    const [{ url, head, body }] = remote.requests();
    expect([url, body]).toEqual([link, expect.stringContaining('the guide says so')]);
    expect(git(remote.bare, 'diff', '--name-only', 'main', head)).toBe('docs/guide.md\nsum.js\n');
    const [download] = await Promise.all([page.waitForEvent('download'), follow('Download patch')]);
    expect(readFileSync(await download.path(), 'utf8')).toContain('+It adds two numbers.');
    await page.shot('delivered');

    await follow('Timeline');
    await shows(page, `on ${head}, and pushed`);
    await page.shot('revision-timeline');
    await follow('Inbox');
    await shows(page, 'Nothing waits for you');
  });

  test('a reader finds their way by the tree, a filter and keys, and sees more of a file than its diff', async () => {
    const long = Array.from({ length: 100 }, (_, n) => `row ${n + 1}\n`).join('');
    const dir = repository({ 'src/deep/long.txt': long, 'src/deep/gone.txt': 'bye\n', 'z.txt': 'one\n' });
    const { id, session, replace, finish } = await shop.work(dir);
    await replace('src/deep/long.txt', 'row 50\n', 'middle\n');
    await session.ok('run_shell', {
      command: 'rm src/deep/gone.txt; seq 300 > a.lock; echo two > z.txt; echo A=b > .env',
    });
    await finish();
    await open(id);
    await shows(page, 'also wrote 1 secret file');
    expect(await shownFiles()).toEqual(['src/deep/gone.txt', 'src/deep/long.txt', 'z.txt', 'a.lock']);
    expect(await region('a.lock').getByRole('table').count()).toBe(0);
    await shows(page.getByRole('navigation', { name: 'Files' }), 'src/deep/');

    const file = region('src/deep/long.txt');
    await file.getByRole('button', { name: 'Show more lines' }).first().click();
    await file.getByText('row 7', { exact: true }).waitFor();
    await press(page, 'Go to src/deep/gone.txt');
    for (const key of ['j', 'j', 'v', 'k', 's']) await page.keyboard.press(key, { delay: 50 });
    await shows(page, '1 viewed');
    expect(await file.getByRole('row').filter({ hasText: 'middle' }).innerText()).toMatch(/row 50[^]*middle/);
    await page.shot('files');
    await page.reload();
    expect([
      await region('z.txt').getByLabel('Viewed').isChecked(),
      await region('z.txt').getByRole('table').count(),
    ]).toEqual([true, 0]);
    await press(page, 'Unified');
    await press(page, 'Expand all');
    await region('a.lock').getByText('300', { exact: true }).first().waitFor();
    await page.keyboard.press('/');
    await page.keyboard.type('DEEP gone');
    await eventually(async () => expect(await shownFiles()).toEqual(['src/deep/gone.txt']));

    await page.setViewportSize({ width: 390, height: 800 });
    expect(await region('src/deep/gone.txt').getByText('deleted', { exact: true }).isVisible()).toBe(true);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
    await page.setViewportSize({ width: 1280, height: 720 });
  });

  test('live work moves with the folder, its evidence too, and a person can undo a file or make a revision', async () => {
    const dir = repository(SUM);
    const { id, session, replace } = await shop.work(dir);
    await open(id);
    await shows(page, 'This is the folder as it is now');
    await replace('sum.js', 'a - b', 'a + b');
    await session.ok('write_project_file', { path: 'stray.js', content: 'exports.a = 1;\n' });
    expect((await finished(session, {})).success).toBe(true);
    await shows(region('Evidence, live'), 'Holds');
    expect(await page.getByRole('button', { name: 'Accept' }).count()).toBe(0);
    await page.shot('live');
    await press(page, 'Undo stray.js');
    await confirm('Undo');
    await shows(page, '1 file changed');
    await shows(region('Evidence, live'), 'Stale');
    expect(existsSync(join(dir, 'stray.js'))).toBe(false);

    writeFiles(dir, { 'a-long.txt': `${'x'.repeat(1000)}\n`.repeat(450) + 'the very end\n' });
    await session.ok('list_project_files');
    await press(page, 'Show the rest');
    await shows(page, 'the very end');
    await press(page, 'Make a revision');
    await shows(page, 'Made by lead');
    await shows(region('Evidence'), 'Unproven');
  });

  test('a changed test is confirmed before and after, and a file in the way of the commit is left out', async () => {
    const tests = (n) =>
      `// ${MARKUP}\nrequire('node:test')('rounds', () => require('node:assert').equal(require('./round.js')(1.5), ${n}));\n`;
    const dir = repository({
      'package.json': SUM['package.json'],
      'round.js': 'module.exports = (n) => Math.floor(n);\n',
      'round.test.js': tests(1),
    });
    writeFiles(dir, { 'plan.md': 'one\n' });
    const { session } = await shop.work(dir);
    writeFiles(dir, {
      'round.js': 'module.exports = (n) => Math.ceil(n);\n',
      'round.test.js': tests(2),
      'plan.md': 'two\n',
    });
    await page.goto((await settle(session)).review_url);

    await shows(region('Evidence'), 'Fail without the change: rounds');
    const card = region('Changed tests: test (node)');
    await shows(card, 'rounds (round.test.js)');
    await shows(card.getByRole('table'), MARKUP);
    const sides = await Promise.all(['.removed', '.added'].map((side) => card.locator(side).textContent()));
    expect(sides).toEqual([1, 2].map((n) => tests(n).split('\n')[1]));
    await press(page, 'This is intended test (node)');
    await confirm('Confirm');
    await shows(card, 'Confirmed by lead');
    await region('Evidence').getByText('Proven', { exact: true }).waitFor();

    await press(page, 'Accept');
    await confirm('Include these');
    await confirm('Accept');
    await press(page, 'Commit');
    await confirm('Deliver');
    await shows(page, 'has never been committed');
    await page.shot('obstacle');
    await press(page, 'Leave it out');
    await shows(page, 'Committed as');
  });

  test('the inbox tells proven, unproven and failed work apart, and any of it can be dismissed', async () => {
    for (const [title, sum] of [
      ['Good', 'a + b'],
      ['Bad', 'a +'],
      ['Unknown', 'b + a'],
    ]) {
      const { session, id, replace, finish } = await shop.work(
        repository({ ...SUM, 'sum.js': 'exports.sum = (a, b) => a + b + 0;\n' }),
        title,
      );
      await replace('sum.js', 'a + b + 0', sum);
      await (title === 'Unknown' ? finish() : settle(session));
      await shop.agent.ok('close_session', { session_id: id });
    }
    await follow('Inbox');
    const rows = region('Work to review').getByRole('listitem');
    await shows(rows.first(), 'Unknown');
    expect((await rows.allInnerTexts()).slice(0, 3)).toEqual(
      [/^Unknown[^]*Unproven/, /^Bad[^]*Failed/, /^Good[^]*Proven/].map((row) => expect.stringMatching(row)),
    );
    await page.shot('inbox');
    await press(page, 'Dismiss Bad');
    await confirm('Dismiss');
    await rows.filter({ hasText: 'Bad' }).waitFor({ state: 'detached' });
  });
});
