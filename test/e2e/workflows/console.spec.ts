import { beforeAll, expect, test } from '@jest/globals';
import { EventEmitter, once } from 'node:events';
import { describeInBrowser, doubleClick, newPage, press, shows } from '../../support/browser.js';
import { Caller } from '../../support/caller.js';
import { databaseOf } from '../../support/database.js';
import { folder, repository } from '../../support/folders.js';
import { runFarhand } from '../../support/processes.js';
import { startTeam } from '../../support/team.js';
import { PASSWORD, signedIn } from '../../support/visitor.js';
import { activity, checkpoint, is, option, workflow } from './press.js';
import { SURVEY } from './survey.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const RELEASE = {
  'release/workflow.yaml': workflow('release', {
    initialActivity: 'sign',
    variables: [{ name: 'is_signed', type: 'boolean', defaultValue: false }],
  }),
  'release/activities/01-sign.yaml': activity('sign', {
    steps: [
      checkpoint(
        'ship',
        [
          option('yes', { setVariable: { is_signed: true } }),
          option('no'),
          option('stop', { transitionTo: '__terminal__' }),
        ],
        {
          answeredBy: 'person',
          message: `Ship ${MARKUP}?`,
        },
      ),
    ],
    transitions: [
      { to: 'publish', condition: is('is_signed', true) },
      { to: 'mend', isDefault: true },
    ],
  }),
  'release/activities/02-mend.yaml': activity('mend', { transitions: [{ to: 'sign' }] }),
  'release/activities/03-publish.yaml': activity('publish'),
};

let team, project, session, token, page;

describeInBrowser('a run in the console', () => {
  beforeAll(async () => {
    team = await startTeam({ FARHAND_WORKFLOWS_DIR: folder({ ...RELEASE, ...SURVEY }) });
    await team.admin.ok('POST users', { username: 'lead' });
    await signedIn(team, 'lead');
    ({ token } = await team.token('lead'));
    ({ project } = await team.runner('lead', 'box', repository({ 'a.txt': 'a\n' })));
    session = await new Caller(team.url, token).session(project, { workflow: 'release' });
    page = await newPage();
    await page.goto(`${team.url}/console`);
    await page.getByLabel('Username').fill('lead');
    await page.getByLabel('Password').fill(PASSWORD);
    await page.keyboard.press('Enter');
    await shows(page, 'Nothing waits for you');
  });

  test("a person's checkpoint reaches the inbox, takes no token's answer, and moves the run along its graph", async () => {
    const { next } = await session.ok('workflow_step');
    await page.getByRole('region', { name: 'Checkpoints to answer' }).getByRole('link').click();
    await shows(page, `Ship ${MARKUP}?`);
    expect(next).toContain(page.url());
    expect(await page.locator('[aria-current=step] text').textContent()).toBe('sign');

    const runId = page.url().split('/').at(-1);
    const byToken = await fetch(`${team.url}/api/console/workflows/${runId}/answer`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ ticket: 'any', option: 'yes' }),
    });
    expect([401, 403]).toContain(byToken.status);

    const [after] = await Promise.all([session.ok('workflow_step', { wait: true }), press(page, 'yes')]);
    expect(after).toMatchObject({ status: 'completed', next: 'Call finish_coding_task.' });
    await shows(page, 'Completed');
    expect((await page.locator('.edge.taken').allTextContents()).sort()).toEqual([
      'publish to End',
      expect.stringMatching(/^sign to publish: .*is_signed/),
    ]);
    expect((await team.admin.ok('GET audit?action=workflow.answer&outcome=ok')).items).toMatchObject([
      { actor: 'lead', target: runId, detail: 'release ship: yes' },
    ]);
    expect(page.problems).toEqual([]);
  });

  test("census finds it in the server's database, of either kind", async () => {
    const url = await databaseOf(team.data);
    const args = ['workflow', 'census', '--status', 'all', '--list', '--json', ...(url ? [] : ['--data', team.data])];
    expect(JSON.parse((await runFarhand(args, { FARHAND_DATABASE_URL: url })).stdout)).toMatchObject({
      groups: [{ workflow: 'release', version: '1.0.0', runs: 1 }],
      runs: [{ workflow: 'release', updated_at: expect.stringMatching(/^2\d{3}-/) }],
    });
  });

  test('a run that a double click stopped says so, and that of a closed session waits for nobody', async () => {
    const start = async () => {
      const started = await new Caller(team.url, token).session(project, { workflow: 'release' });
      const { next } = await started.ok('workflow_step');
      await page.goto(/http\S+\w/.exec(next)[0]);
      await shows(page, 'Waits for a person');
      return started;
    };
    const stopped = await start();
    // The page is kept from hearing of the answer, so that the second click finds the button still there.
    const clicks = new EventEmitter();
    const clicked = once(clicks, 'over');
    await page.route('**/api/console/workflows/*', (route) => clicked.then(() => route.continue()));
    expect(await doubleClick(page, page.getByRole('button', { name: 'stop' }))).toBe(1);
    clicks.emit('over');
    expect(await stopped.ok('workflow_step')).toMatchObject({
      status: 'completed',
      next: expect.stringMatching(/stopped the workflow/),
    });
    await shows(page, 'Stopped');

    const { session_id } = (await start()).opened;
    await new Caller(team.url, token).ok('close_session', { session_id });
    await shows(page, 'Session closed');
    expect(await page.getByRole('button', { name: 'yes' }).isDisabled()).toBe(true);
    await page.shot('closed-run');
    await page.getByRole('link', { name: 'Workflows' }).click();
    await shows(page, 'Latest runs');
    expect(await page.locator('.list .badge').allInnerTexts()).toEqual(['Session closed', 'Stopped', 'Completed']);
    await page.getByRole('link', { name: 'Inbox' }).click();
    await shows(page, 'Nothing waits for you');
  });

  test('the branches of a fan stand side by side, and those in flight are marked', async () => {
    const flows = new Caller(team.url, token).at('/mcp/workflows');
    const { session_index } = await flows.ok('start_session', { workflow_id: 'survey' });
    const run = flows.with({ session_index });
    await run.ok('next_activity', { activity_id: 'plan' });
    for (const [checkpoint_id, option_id] of Object.entries({ scope: 'all', notice: 'ok' })) {
      await run.ok('yield_checkpoint', { checkpoint_id });
      await run.ok('respond_checkpoint', { option_id });
    }
    await run.ok('next_activity', {
      activity_id: ['lint', 'probe'],
      variables_changed: { survey_sites: ['docs', MARKUP, 'src'] },
    });
    await run.ok('next_activity', { activity_id: 'report', from_activity: 'probe#0' });
    await page.goto(`${team.url}/console/workflows/${session_index}`);
    await shows(page, MARKUP);
    const current = page.locator('[aria-current=step]');
    expect(await current.locator('text').allTextContents()).toEqual(['lint', 'probe 1/3']);
    const [left, right] = [await current.first().boundingBox(), await current.last().boundingBox()];
    expect([left.y === right.y, left.x + left.width < right.x]).toEqual([true, true]);
    expect(await page.locator('.node text').allTextContents()).toEqual(['plan', 'lint', 'probe 1/3', 'report', 'End']);
    expect(await page.getByRole('region', { name: 'Branches' }).getByText('In flight').count()).toBe(3);
    expect((await page.locator('.edge.taken').allTextContents()).sort()).toEqual([
      'plan to lint: planned',
      'plan to probe: planned',
    ]);
    expect(await page.locator('ol .grow').allTextContents()).toEqual(['plan', 'lint, probe (3 branches)']);
    await page.shot('fan');
    expect(page.problems).toEqual([]);
  });
});
