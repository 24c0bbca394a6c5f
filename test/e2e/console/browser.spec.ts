import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { describeInBrowser, newPage, press, shows } from '../../support/browser.js';
import { Caller } from '../../support/caller.js';
import { age, query } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { folder, repository } from '../../support/folders.js';
import { share } from '../../support/product.js';
import { type Team, startTeam } from '../../support/team.js';
import { PASSWORD, signedIn } from '../../support/visitor.js';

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
    await page.shot('edit');
    await confirm('Refuse');
    await shows(page, 'Refused by lead');

    await open(await session.fails('run_shell', { command: 'exit 3' }));
    await other.stop();
    await press(page, 'Approve and run');
    await shows(page, 'Waiting for the runner');
    await page.shot('deferred');
    await other.start();
    await page.getByText('Failed', { exact: true }).waitFor();

    await follow('session');
    await shows(page, 'Refused by lead: It is still used');
    await shows(page, 'Approved by lead.');
    await page.getByText(/^\d+ earlier calls no longer kept/).waitFor();
    expect(await page.getByText(/Approval pending|Asked for approval/).count()).toBe(0);
    await page.shot('timeline');
  });

  test("a job's page has its whole command, and its output in order after a reload", async () => {
    const steps = [
      'echo one',
      'echo two >&2',
      String.raw`printf '10%%\r'`,
      String.raw`printf '100%%\n'`,
      'echo four >&2',
    ];
    const command = `${steps.join('; sleep 0.3; ')} # ${'long '.repeat(30)}end`;
    const { job_id } = await agent.ok('run_job', { project, command });
    for (const load of [() => page.goto(`${team.url}/console/jobs/${job_id}`), () => page.reload()]) {
      await load();
      await shows(page.getByRole('log'), 'four');
      expect(await page.getByRole('log').textContent()).toBe('one\ntwo\n100%\nfour\n');
      expect(await page.locator('.log-header code').textContent()).toBe(command);
    }
    await page.shot('job');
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

  test('an admin sees what uses the disk, and a person that an idle session is about to close', async () => {
    const { session_id } = (await agent.session(project)).opened;
    await follow('Storage');
    await shows(page, 'are kept for 60 days');
    await shows(page.getByRole('region', { name: 'Database' }), 'Audit entries');
    await page.shot('storage-database');
    await follow(/^box$/);
    const snapshots = page.getByRole('listitem').filter({ hasText: 'Snapshots and checkpoints' });
    expect(await snapshots.textContent()).toMatch(/[1-9]\d* kB/);
    await shows(page.getByRole('region', { name: 'By project' }), dir);
    await page.shot('storage-runner');

    await query(team, `UPDATE sessions SET "warnedAt" = ${Date.now()} WHERE id = '${session_id}'`);
    await age(team, 'sessions', 'lastActiveAt', 23 * 86_400_000, `id = '${session_id}'`);
    await page.goto(`${team.url}/console/sessions/${session_id}`);
    await shows(page, 'It closes in 7 days');
    await shows(page, 'It is deleted in 37 days');
    await page.shot('idle-session');
  });

  test('a rotated token is shown, though its row is gone', async () => {
    const { id } = await team.token('lead', { name: 'Worn' });
    await follow('Tokens');
    await press(page, 'Rotate Worn');
    await confirm('Rotate');
    await page.getByText(id).waitFor({ state: 'detached' });
    const fresh = new Caller(team.url, await page.getByRole('dialog').locator('pre').textContent());
    expect((await fresh.rpc('tools/list')).status).toBe(200);
    await confirm('Done');
  });

  test('adding a member again demotes nobody, and one who is removed keeps nothing on screen', async () => {
    const colleague = await signedIn(team, 'colleague');
    await team.grant(project, 'colleague', 'maintainer');
    const [{ key }] = await colleague.api.ok('GET console/projects');
    const theirs = await newPage({ extraHTTPHeaders: { cookie: colleague.cookie } });
    await theirs.goto(`${team.url}/console/projects/${key}`);
    await press(theirs, 'Add a member');
    await theirs.getByLabel('Username').fill('colleague');
    await press(theirs.getByRole('dialog'), 'Add');
    await shows(theirs.getByRole('dialog'), 'colleague is already a maintainer');
    await team.admin.ok(`DELETE projects/${project}/members/colleague`);
    await theirs.getByRole('heading', { name: 'Members' }).waitFor({ state: 'detached' });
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
