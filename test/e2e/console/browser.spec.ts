import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describeInBrowser, newPage, press, shows } from '../../support/browser.js';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { folder, git, repository, writeFiles } from '../../support/folders.js';
import { share } from '../../support/product.js';
import { type Team, startTeam } from '../../support/team.js';
import { PASSWORD, signedIn } from '../../support/visitor.js';
import { settle } from '../validation/endings.js';

const SHOT = async (page, name) => { for (const [width, colorScheme] of [[1200, 'light'], [390, 'dark']]) { await page.setViewportSize({ width, height: 620 }); await page.emulateMedia({ colorScheme }); await page.screenshot({ path: `/tmp/shot-${name}-${width}.png` }); } await page.setViewportSize({ width: 1280, height: 720 }); };
const MARKUP = '<img src=x onerror=alert(1)>';

let team: Team;
let agent: Caller;
let page: Awaited<ReturnType<typeof newPage>>;
let project: string;
let dir: string;
const follow = (name: string | RegExp) => page.getByRole('link', { name }).first().click();
const confirm = (name: string) => press(page.getByRole('dialog'), name);

describeInBrowser('the console', () => {
  beforeAll(async () => {
    team = await startTeam();
    await team.admin.ok('POST users', { username: 'lead', role: 'admin' });
    await signedIn(team, 'lead');
    agent = new Caller(
      team.url,
      (await team.token('lead', { scopes: ['runtime:read', 'project:read', 'project:write', 'job:run'] })).token,
    );
    const files = {
      'package.json': '{"scripts":{"test":"node --test"}}',
      'sum.js': 'exports.sum = (a, b) => a - b;\n',
      'sum.test.js':
        "require('node:test')('adds', () => require('node:assert').equal(require('./sum.js').sum(1, 2), 3));\n",
    };
    ({ project, dir } = await team.runner('lead', 'box', repository(files)));
    page = await newPage();
    await page.goto(`${team.url}/console/runners`);
    await page.getByLabel('Username').fill('lead');
    await page.getByLabel('Password').fill(PASSWORD);
    await page.keyboard.press('Enter');
    await shows(page, 'Commands, checks and language servers are confined by');
  });
  afterEach(() => expect(page.problems).toEqual([]));

  test('a job is watched as it prints, its output stays text, and it can be stopped and downloaded', async () => {
    await follow('Inbox');
    const { job_id } = await agent.ok('run_process', { project, executable: 'cat', interactive: true });
    await page.getByRole('region', { name: 'Running now' }).getByRole('link').click();
    await shows(page, 'No output yet');
    for (const data of ['first\n', `${MARKUP}\n`]) {
      await agent.ok('write_job_input', { job_id, input_id: data, data });
      await shows(page.getByRole('log'), data.trim());
    }
    await press(page, 'Stop');
    await confirm('Stop');
    await shows(page, 'Stopped');
    expect(await page.getByRole('log').textContent()).toBe(`first\n${MARKUP}\n`);
    const [download] = await Promise.all([page.waitForEvent('download'), follow('Download stdout')]);
    expect(readFileSync(await download.path(), 'utf8')).toBe(`first\n${MARKUP}\n`);
  });

  test('a maintainer asks to be asked, and approves a parked command after reading exactly what it is', async () => {
    await follow('Projects');
    await page.getByRole('main').getByRole('link').first().click();
    await page.getByLabel('Run commands and checks').selectOption('ask');
    await eventually(async () => expect((await team.admin.ok(`GET projects/${project}/policy`)).commands).toBe('ask'));
    await press(page, 'Rules by prefix');
    await page.getByRole('dialog').getByLabel('Allow').fill('ls *');
    await confirm('Save');
    await shows(page.getByRole('dialog'), 'is not the start of one plain command');
    await page.getByRole('dialog').getByLabel('Allow').fill(' ls \n\ngit status\n');
    await confirm('Save');
    await shows(page, 'Allow: ls, git status');
    expect((await agent.ok('run_shell', { project, command: 'ls sum.js' })).stdout_tail).toBe('sum.js\n');
    await follow('Inbox');
    const { approval_id } = await agent.fails('run_shell', { project, command: 'echo approved # \u202eharmless' });
    await page.getByRole('region', { name: 'Calls to approve' }).getByRole('link').click();
    await shows(page.getByRole('region', { name: 'The exact call' }), 'echo approved # U+202Eharmless');
    await press(page, 'Approve and run');
    expect((await agent.ok('wait_for_approval', { approval_id })).stdout_tail).toBe('approved\n');
    await shows(page.getByRole('region', { name: 'Result' }), 'exit_code=0');
    await team.admin.ok(`PATCH projects/${project}/policy`, { commands: 'auto' });
  });

  test('a parked edit is read as a diff, and the timeline says who answered each call and how it went', async () => {
    const other = await team.runner('lead', 'asking', repository({ 'two.js': 'function a() {}\nfunction b() {}\n' }));
    const session = await agent.session(other.project);
    for (let call = 0; call < 230; call++) await session.ok('read_files', { items: [{ path: 'two.js' }] });
    await team.admin.ok(`PATCH projects/${other.project}/policy`, { edits: 'ask', commands: 'ask' });
    const open = ({ approval_id }) => page.goto(`${team.url}/console/approvals/${approval_id}`);

    await open(await session.fails('delete_line_range', { path: 'two.js', start_line: 2, end_line: 2 }));
    await shows(page.getByRole('region', { name: 'two.js' }).locator('.removed'), 'function');
    await press(page, 'Refuse');
    await page.getByLabel('Tell the agent why').fill('It is still used');
    await page.keyboard.press('Escape');
    await press(page, 'Refuse');
    expect(await page.getByLabel('Tell the agent why').inputValue()).toBe('It is still used');
    await SHOT(page, 'edit');
    await confirm('Refuse');
    await shows(page, 'Refused by lead');

    await open(await session.fails('run_shell', { command: 'exit 3' }));
    await other.stop();
    await press(page, 'Approve and run');
    await shows(page, 'Waiting for the runner');
    await SHOT(page, 'deferred');
    await other.start();
    await page.getByText('Failed', { exact: true }).waitFor();

    await follow('session');
    await shows(page, 'Refused by lead: It is still used');
    await shows(page, 'Approved by lead.');
    await page.getByText(/^\d+ earlier calls no longer kept/).waitFor();
    expect(await page.getByText(/Approval pending|Asked for approval/).count()).toBe(0);
    await SHOT(page, 'timeline');
  });

  test("a job's page has its whole command, and its output in order after a reload", async () => {
    const steps = ['echo one', 'echo two >&2', String.raw`printf '10%%\r'`, String.raw`printf '100%%\n'`, 'echo four >&2'];
    const command = `${steps.join('; sleep 0.3; ')} # ${'long '.repeat(30)}end`;
    const { job_id } = await agent.ok('run_job', { project, command });
    for (const load of [() => page.goto(`${team.url}/console/jobs/${job_id}`), () => page.reload()]) {
      await load();
      await shows(page.getByRole('log'), 'four');
      expect(await page.getByRole('log').textContent()).toBe('one\ntwo\n100%\nfour\n');
      expect(await page.locator('.log-header code').textContent()).toBe(command);
    }
    await SHOT(page, 'job');
  });

  test('work is reviewed: changes requested, a file undone, and the rest accepted and committed', async () => {
    const session = await agent.session(project, { instruction: `Fix sum ${MARKUP}` });
    const changes = [
      { path: 'sum.js', edits: [{ old_text: 'a - b', new_text: 'a + b' }] },
      { kind: 'create', path: `${MARKUP}.js`, content: `const stray = '${MARKUP}';\n` },
    ];
    await session.ok('edit_project_files', { changes });
    const prove = async () => {
      await session.ok('project_validate', { action: 'test' });
      await session.ok('show_changes', { include_diff: true });
      await session.ok('finish_coding_task');
    };
    await prove();
    await follow('Inbox');
    await page.getByRole('region', { name: 'Work to review' }).getByRole('link').click();
    await shows(page, 'Ready for review');
    await shows(page.getByRole('region', { name: 'Checks' }), 'Holds');
    expect(await page.locator('.added .hljs-string').textContent()).toBe(`'${MARKUP}'`);

    await press(page, 'Request changes');
    await page.getByLabel('What should change?').fill('Drop the stray file');
    await confirm('Send');
    await shows(page, 'Changes requested by lead');
    const { inbox } = await session.ok('list_project_files');
    expect(inbox).toMatchObject([
      { author: 'lead', by_person: true, message: 'Changes requested: Drop the stray file' },
    ]);

    await press(page, `Undo ${MARKUP}.js`);
    await confirm('Undo');
    await shows(page, '1 file changed');
    await shows(page.getByRole('region', { name: 'Checks' }), 'Stale');
    expect(existsSync(join(dir, `${MARKUP}.js`))).toBe(false);

    await session.ok('edit_project_files', {
      changes: [{ path: 'sum.js', edits: [{ old_text: 'a + b', new_text: 'b + a' }] }],
    });
    await prove();
    await shows(page, 'The source has changed since this diff was shown');
    expect([
      await page.locator('.added').textContent(),
      await page.getByRole('button', { name: 'Accept' }).isDisabled(),
    ]).toEqual([expect.stringContaining('a + b'), true]);
    await press(page, 'Show the latest');
    await shows(page, 'Ready for review');
    await press(page, 'Accept');
    await confirm('Accept');
    const [download] = await Promise.all([page.waitForEvent('download'), follow('Download patch')]);
    expect(readFileSync(await download.path(), 'utf8')).toContain('+exports.sum = (a, b) => b + a;');
    await press(page, 'Commit…');
    await page.getByRole('textbox', { name: 'Branch' }).fill('fix-sum');
    await confirm('Commit');
    await shows(page, 'Committed as');
    expect(git(dir, 'diff', '--name-only', 'main', 'fix-sum')).toBe('sum.js\n');

    await follow('Timeline');
    await shows(page, 'Guidance from lead · Shown to the agent');
    await follow('Inbox');
    await shows(page, 'Nothing waits for you');
  });

  test('a changed test is shown before and after, and a person confirms it', async () => {
    const tests = (n) =>
      `// ${MARKUP}\nrequire('node:test')('rounds', () => require('node:assert').equal(require('./round.js')(1.5), ${n}));\n`;
    const files = {
      'package.json': '{"scripts":{"test":"node --test"}}',
      'round.js': 'module.exports = (n) => Math.floor(n);\n',
    };
    const other = await team.runner('lead', 'second', repository({ ...files, 'round.test.js': tests(1) }));
    const session = await agent.session(other.project);
    writeFiles(other.dir, { 'round.js': 'module.exports = (n) => Math.ceil(n);\n', 'round.test.js': tests(2) });
    await page.goto((await settle(session)).review_url);

    await shows(page.getByRole('region', { name: 'Evidence' }), 'Fail without the change: rounds');
    const card = page.getByRole('region', { name: 'Changed tests: test (node)' });
    await shows(card, 'rounds (round.test.js)');
    await shows(card.getByRole('table'), MARKUP);
    const sides = await Promise.all(['.removed', '.added'].map((side) => card.locator(side).textContent()));
    expect(sides).toEqual([1, 2].map((n) => tests(n).split('\n')[1]));
    await press(page, 'This is intended test (node)');
    await confirm('Confirm');
    await shows(card, 'Confirmed by lead');
    await shows(page, 'Ready for review');
  });

  test('a diff too long for the page is loaded when asked for', async () => {
    const { opened } = await agent.session(project);
    await agent.ok('show_changes', { session_id: opened.session_id });
    writeFiles(dir, {
      'a-long.txt': `${'x'.repeat(1000)}\n`.repeat(450) + 'the very end\n',
      'z-last.txt': 'after it\n',
    });
    await page.goto(`${team.url}/console/sessions/${opened.session_id}`);
    await press(page, 'Show the rest');
    await shows(page, 'the very end');
    await press(page, 'z-last.txt');
    await shows(page, 'after it');
  });

  test('an admin adds a user, a member and a token, revokes it, and finds that in the audit', async () => {
    await follow('Users');
    await press(page, 'Add a user');
    await page.getByLabel('Username').fill('lead');
    await confirm('Add and invite');
    await shows(page.getByRole('alert'), 'The name lead is taken');
    await page.getByLabel('Username').fill('newcomer');
    await confirm('Add and invite');
    await shows(page, '/invitation/wc_invite_');
    await page.keyboard.press('Escape');

    await follow('Members');
    await page
      .getByRole('region', { name: 'All projects' })
      .getByRole('link', { name: basename(dir) })
      .click();
    await press(page, 'Add a member');
    await page.getByLabel('Username').fill('newcomer');
    await confirm('Add');
    await page.getByLabel('Role of newcomer').waitFor();

    await follow('Tokens');
    await press(page, 'New token');
    await page.getByLabel('Username').fill('newcomer');
    await page.getByLabel('What it is for').fill('Editor');
    await confirm('Issue');
    const newcomer = new Caller(team.url, await page.getByRole('dialog').locator('pre').textContent());
    expect((await newcomer.ok('list_projects')).projects).toMatchObject([{ role: 'viewer' }]);
    await confirm('Done');
    await press(page, 'Revoke Editor');
    await confirm('Revoke');
    await eventually(async () => expect((await newcomer.rpc('tools/list')).status).toBe(401));

    await follow('Audit');
    await page.getByLabel('Action', { exact: true }).fill('token.revoke');
    await page.keyboard.press('Enter');
    await eventually(async () =>
      expect(await page.locator('tbody tr').allInnerTexts()).toEqual([expect.stringMatching(/lead\s+token.revoke/)]),
    );
  });

  test('it says when the server is away, recovers by itself, and explains a page that does not exist', async () => {
    await page.goto(`${team.url}/console/sessions/wc_sess_none`);
    await shows(page.getByRole('alert'), 'You have no session');
    await follow('Inbox');
    await team.kill();
    await shows(page, 'may be out of date');
    await team.start();
    await page.getByText('may be out of date').waitFor({ state: 'detached' });
  });

  test('farhand share prints a link that signs in once, to a console with no accounts', async () => {
    const { console_url, url } = await share(folder());
    const [first, second] = [await newPage(), await newPage()];
    for (const visitor of [first, second]) await visitor.goto(console_url);
    await press(first, 'Sign in');
    await shows(first, 'No sessions yet');
    await press(second, 'Sign in');
    await shows(second, 'already used');
    expect((await first.request.get(`${url}/api/account/tokens`)).status()).toBe(403);
  });
});
