import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describeInBrowser, doubleClick, newPage, press, shows } from '../../support/browser.js';
import { Caller } from '../../support/caller.js';
import { age, query } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { share } from '../../support/product.js';
import { type Team, api, startTeam } from '../../support/team.js';
import { PASSWORD, signedIn } from '../../support/visitor.js';
import { until } from '../jobs/support.js';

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
    page = await newPage({ timezoneId: 'Pacific/Kiritimati' });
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

    const link = `${team.url}/api/console/jobs/wc_job_none/log?stream=stdout`;
    await page.goto(link);
    await shows(page.getByRole('main'), 'Look for it under Projects');
    await page.goBack();
    const stranger = await newPage();
    await stranger.goto(link);
    await stranger.getByRole('link', { name: 'Go to the sign-in page' }).click();
    await stranger.getByLabel('Password').waitFor();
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
      ['echo one', 'one'],
      ['echo two >&2', 'two'],
      [String.raw`printf '10%%\r'`, '10%'],
      [String.raw`printf '100%%\n'`, '100%'],
      ['echo four >&2', 'four'],
    ];
    // Two pipes have no order between them, so each step waits until the one before is on the page.
    const gated = steps.map(([step], at) => `${until(`.git/step-${at}`)}; ${step}`);
    const command = `${gated.join('; ')} # ${'long '.repeat(30)}end`;
    const { job_id } = await agent.ok('run_job', { project, command });
    await page.goto(`${team.url}/console/jobs/${job_id}`);
    for (const [at, [, text]] of steps.entries()) {
      writeFiles(dir, { [`.git/step-${at}`]: '' });
      await shows(page.getByRole('log'), text);
    }
    for (const isReloaded of [false, true]) {
      if (isReloaded) await page.reload();
      await shows(page.getByRole('log'), 'four');
      expect(await page.getByRole('log').textContent()).toBe('one\ntwo\n100%\nfour\n');
      expect(await page.locator('.log-header code').textContent()).toBe(command);
    }
    await page.shot('job');
  });

  test('an admin adds a user, a member and a token, and revokes it', async () => {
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

  test('the audit filters as one types, by a listed action, a target and days, and exports just that', async () => {
    for (const username of ['first', 'second']) await team.admin.ok('POST users', { username });
    const rows = () => page.locator('tbody tr').allInnerTexts();
    const exported = async () => {
      const [download] = await Promise.all([page.waitForEvent('download'), follow('Export CSV')]);
      return readFileSync(await download.path(), 'utf8')
        .trim()
        .split('\n')
        .slice(1);
    };
    await follow('Audit');
    await page.getByLabel('Action').selectOption('token.revoke');
    await eventually(async () => expect(await rows()).toEqual([expect.stringMatching(/lead\s+token.revoke/)]));
    await page.getByLabel('Action').selectOption('');
    await page.shot('audit');
    await page.getByLabel('Target').fill('second');
    expect(await exported()).toEqual([expect.stringMatching(/user.create.*second/)]);

    // The page is 14 hours ahead of UTC, and its days are its own.
    const [{ at }] = await team.audit({ target: 'second' });
    const day = (later: number) => new Date(Date.parse(at) + (14 + 24 * later) * 3_600_000).toISOString().slice(0, 10);
    await page.getByLabel('To', { exact: true }).fill(day(-1));
    await shows(page, 'No entries match');
    for (const label of ['From', 'To']) await page.getByLabel(label, { exact: true }).fill(day(0));
    await eventually(async () => expect(await rows()).toEqual([expect.stringMatching(/user.create\s+second/)]));
    await page.getByLabel('To', { exact: true }).fill('');
    await page.getByLabel('From').fill(day(1));
    expect(await exported()).toEqual([]);
  });

  test('a token is rotated once by a double click, and is shown though its row is gone', async () => {
    const { id } = await team.token('newcomer', { name: 'Worn' });
    await follow('Tokens');
    await press(page, 'Rotate Worn');
    expect(await doubleClick(page, page.getByRole('dialog').getByRole('button', { name: 'Rotate' }))).toBe(1);
    await page.getByText(id).waitFor({ state: 'detached' });
    const fresh = new Caller(team.url, await page.getByRole('dialog').locator('pre').textContent());
    expect((await fresh.rpc('tools/list')).status).toBe(200);
    await page.shot('rotated');
    await confirm('Done');
  });

  test("an admin issues a token with the scope admin, and sees which are a disabled user's", async () => {
    await team.admin.ok('PATCH users/newcomer', { disabled: true });
    await press(page, 'New token');
    await page.getByLabel('Username').fill('lead');
    await page.getByLabel('What it is for').fill('Provisioning');
    await page.getByLabel('manages the server').check();
    await page.shot('new-token');
    await confirm('Issue');
    const token = await page.getByRole('dialog').locator('pre').textContent();
    expect((await api(`${team.url}/api/admin`, token).send('GET users')).status).toBe(200);
    await confirm('Done');
    await shows(page, 'Provisioning');
    expect(await page.getByRole('row', { name: 'User disabled' }).allInnerTexts()).toEqual([
      expect.stringContaining('Worn'),
    ]);
    await page.shot('tokens');
  });

  test('adding a member again demotes nobody, and whoever loses access keeps nothing on screen', async () => {
    const colleague = await signedIn(team, 'colleague');
    await team.grant(project, 'colleague', 'maintainer');
    const [{ key }] = await colleague.api.ok('GET console/projects');
    const { job_id } = await agent.ok('run_job', { project, command: 'echo confidential' });
    const theirs = await newPage({ extraHTTPHeaders: { cookie: colleague.cookie } });
    await theirs.goto(`${team.url}/console/projects/${key}`);
    await press(theirs, 'Add a member');
    await theirs.getByLabel('Username').fill('colleague');
    await press(theirs.getByRole('dialog'), 'Add');
    await shows(theirs.getByRole('dialog'), 'colleague is already a maintainer');

    // Left alone, a page looks again only after half a minute.
    const loses = async (path: string, text: string, request: string, fields?: object) => {
      await Promise.all([theirs.waitForRequest(/changes\?since=[1-9]/), theirs.goto(`${team.url}/console/${path}`)]);
      await shows(theirs, text);
      await team.admin.ok(request, fields);
      await theirs.getByText(text).first().waitFor({ state: 'detached', timeout: 15_000 });
    };
    for (const [path, text] of [
      [`projects/${key}`, dir],
      [`jobs/${job_id}`, '↓ stdout'],
    ]) {
      await team.grant(project, 'colleague', 'viewer');
      await loses(path, text, `DELETE projects/${project}/members/colleague`);
      await shows(theirs.getByRole('alert'), 'Look for it under Projects, or ask its maintainer for access.');
    }
    expect(await theirs.content()).not.toContain('confidential');
    await theirs.shot('withheld');
    await team.grant(project, 'colleague', 'viewer');
    await loses(`projects/${key}`, dir, `PATCH projects/${project}`, { disabled: true });
    await team.admin.ok(`PATCH projects/${project}`, { disabled: false });
    await team.admin.ok('PATCH users/colleague', { role: 'admin' });
    await loses('admin/users', 'newcomer', 'PATCH users/colleague', { role: 'user' });
    await loses('account', 'can act as colleague', 'PATCH users/colleague', { disabled: true });
    await theirs.getByLabel('Password').waitFor();
  });

  test('signing out in one tab empties the others', async () => {
    const { cookie } = await signedIn(team, 'leaver');
    const [left, other] = [
      await newPage({ extraHTTPHeaders: { cookie } }),
      await newPage({ extraHTTPHeaders: { cookie } }),
    ];
    await Promise.all([other.waitForRequest(/changes\?since=[1-9]/), other.goto(`${team.url}/console/account`)]);
    await shows(other, 'can act as leaver');
    await left.goto(`${team.url}/console`);
    await press(left, 'Sign out');
    await other.getByLabel('Password').waitFor({ timeout: 15_000 });
  });

  test("a project's page names the prefixes that an overlapping project holds back, and what to do for its runner", async () => {
    const inner = await team.runner('lead', 'nested', repository({ 'web/a.txt': 'a\n' }));
    await team.admin.ok('POST projects', { runner: 'nested', id: 'web', path: join(inner.dir, 'web') });
    await team.admin.ok(`PATCH projects/${inner.project}/policy`, { deny_commands: ['git push'] });
    await follow('Projects');
    await follow(/^web/);
    await shows(page.getByRole('status').filter({ hasText: 'overlaps this one' }), 'Refuse: git push');
    await page.shot('overlap');

    const session = await agent.session(inner.project);
    await inner.stop();
    await page.goto(`${team.url}/console/sessions/${session.opened.session_id}/live`);
    await shows(page, 'is offline. Have its owner start it, and try again once Runners shows it online.');
  });

  test('it says when the server is away, recovers by itself, and explains a page that does not exist', async () => {
    await page.goto(`${team.url}/console/sessions/wc_sess_none`);
    await shows(
      page.getByRole('alert'),
      '"wc_sess_none". One that is unused for 60 days is deleted. Look for it under Projects',
    );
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
