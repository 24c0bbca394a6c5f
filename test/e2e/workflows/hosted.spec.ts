import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { existsSync, readFileSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, folder, writeFiles } from '../../support/folders.js';
import { FIX } from '../coding/shop.js';
import { hostedTeam } from './hosted-team.js';
import { PRESS, activity, checkpoint, is, option, technique, use, workflow } from './press.js';
import { DONE, SURVEY } from './survey.js';
import { finished } from '../validation/workbench.js';

let app, url, admin, dir, project, people, users, answerIn, follow;

const SPLIT = {
  'split/workflow.yaml': workflow('split', {
    initialActivity: 'plan',
    variables: [{ name: 'all_parts', type: 'array', defaultValue: ['cart', 'docs'] }],
    graph: { plan: { done: { activity: 'edit', over: 'all_parts', variable: 'one_part' } }, edit: { done: 'meet' } },
  }),
  'split/activities/1-plan.yaml': activity('plan', DONE),
  'split/activities/2-edit.yaml': activity('edit', {
    worktree: true,
    steps: [{ kind: 'action', id: 'change' }],
    ...DONE,
  }),
  'split/activities/3-meet.yaml': activity('meet', {
    steps: [
      { kind: 'action', id: 'merge', actions: [{ action: 'validate', target: 'session_evidence.branches_ready' }] },
    ],
  }),
};

beforeAll(async () => {
  const team = workflow('team', { activities: ['farhand/08-prove.yaml'] });
  const definitions = { ...PRESS, ...SURVEY, ...SPLIT, 'team.yaml': team };
  ({ app, url, admin, dir, project, people, users, answerIn, follow } = await hostedTeam(definitions));
});
afterAll(() => app.close());

/** A workflow of the project's, which begins with these steps and may go on to `release`. */
function define(id: string, steps: object[], transitions: object[] = [], more = {}) {
  const activities = [
    { id: 'a', version: '1.0.0', name: 'a', steps, transitions },
    { id: 'release', version: '1.0.0', name: 'release', steps: [{ kind: 'action', id: 'publish' }] },
  ];
  const files = { 'workflow.yaml': workflow(id, { initialActivity: 'a', activities }), ...more };
  writeFiles(join(dir, '.farhand/workflows', id), files);
}

const PROOF = { done: ['run-checks', 'read-diff'] };

describe('a coding session', () => {
  test('a gate does not take a test that was bent to fit for one that passed', async () => {
    const { session, step, refused } = await follow('fix-bug');
    await step();
    expect((await finished(session, {})).success).toBe(false);
    await step({ done: ['write-failing-test'] });
    writeFiles(dir, { 'cart.test.js': "require('node:test')('is fine', () => {});\n" });
    await step({ done: ['fix-cause'], variables: { root_cause: 'the test' } });
    expect((await finished(session, {})).success).toBe(true);
    await session.ok('show_changes', { since: 'session', include_diff: true });
    expect(await refused(PROOF)).toMatchObject({ error_kind: 'evidence_missing', reason_codes: ['tests_changed'] });
  });

  test('fix-bug takes no claim for evidence: not of a failing test, a skipped step or a stale pass', async () => {
    const { session, step, refused, prove, runId } = await follow('fix-bug');
    const { tool, arguments: args } = session.opened.workflow.next;
    expect(await users.owner.caller.text(tool, args)).toMatch(
      /steps_due=\[write-failing-test][^]*Show the bug with a test/,
    );
    expect((await refused({ done: ['fix-cause'] })).error_kind).toBe('step_out_of_order');
    expect(
      (await users.owner.flows.fails('next_activity', { session_index: runId, activity_id: 'change' })).error,
    ).toMatch(/workflow_step/);
    expect(
      (await session.fails('work_on_project', { instruction: 'Switch', workflow: 'review-change' })).error,
    ).toMatch(/not complete/);
    expect((await refused({ done: ['write-failing-test'] })).error_kind).toBe('evidence_missing');
    expect((await finished(session, { action: 'test' })).success).toBe(false);
    expect((await step({ done: ['write-failing-test'] })).steps_due).toEqual(['fix-cause']);

    await session.ok('edit_project_files', FIX);
    expect((await step({ done: ['fix-cause'], variables: { root_cause: 'a minus' } })).steps_due).toEqual(PROOF.done);
    expect((await step({ resources: ['farhand/review-checklist#any-change'] })).fetched_text).toMatch(/nothing else/);
    expect((await step()).steps_text).not.toMatch(/Mend what fails/);
    expect((await step({ resend: true })).steps_text).toMatch(/Mend what fails/);
    await prove();
    writeFiles(dir, { 'cart.js': 'exports.total = (price, tax) => tax + price;\n' });
    await session.ok('show_changes', { since: 'session', include_diff: true });
    expect(await refused(PROOF)).toMatchObject({
      error_kind: 'evidence_missing',
      reason_codes: expect.arrayContaining(['validation_stale']),
      suggested_next_actions: [{ tool: 'project_validate' }],
    });
    expect((await refused({ ...PROOF, variables: { 'session_evidence.tests_passed': true } })).error_kind).toBe(
      'protected_variable',
    );
    expect((await session.ok('finish_coding_task')).workflow).toMatchObject({ status: 'active', activity: 'prove' });

    await prove();
    expect((await step(PROOF)).steps_text).toMatch(/the cause: a minus/);
    const proven = readFileSync(join(dir, 'cart.js'));
    writeFiles(dir, { 'cart.js': 'exports.total = () => 0;\n' });
    await session.ok('show_changes', { since: 'session', include_diff: true });
    expect((await refused({ done: ['report'], variables: { unproven_reason: 'Trust me.' } })).error_kind).toBe(
      'evidence_missing',
    );
    expect((await refused({ done: ['report'], variables: { proof_waived: true } })).error_kind).toBe(
      'protected_variable',
    );
    writeFiles(dir, { 'cart.js': proven });
    expect(await session.ok('finish_coding_task')).toMatchObject({
      acceptance: { state: 'needs_evidence', reason_codes: ['workflow_unfinished'] },
      suggested_next_actions: [{ arguments: { tool: 'workflow_step' } }],
    });
    expect((await step({ done: ['report'] })).status).toBe('completed');
    expect(await session.ok('finish_coding_task')).toMatchObject({
      acceptance: { state: 'ready_for_review' },
      workflow: { status: 'completed' },
    });
  });

  test('build-feature ends only with a person, who is asked again if the source changes', async () => {
    const { session, step, refused, prove, answer, runId } = await follow('build-feature');
    expect((await step()).next).toContain('done: ["draft-plan"]');
    expect((await refused({ done: ['draft-plan'], variables: { plan_summary: 'Add tax.' } })).error).toMatch(
      /must give planned_tasks\./,
    );
    const planned = await step({
      done: ['draft-plan'],
      variables: { plan_summary: 'Add tax.', planned_tasks: ['first', 'second'] },
    });
    expect(planned.checkpoint.message).toBe('Build it this way? Add tax.');
    await expect(answer('agree')).rejects.toThrow(/through the agent/);
    expect((await step({ option: 'agree' })).steps_text).toMatch(/current_task: first/);
    expect((await step({ done: ['build-task'] })).steps_text).toMatch(/unchanged[^]*current_task: second/);
    await session.ok('edit_project_files', FIX);
    await step({ done: ['build-task'] });
    await prove();
    expect(await step(PROOF)).toMatchObject({ status: 'blocked', checkpoint: { id: 'accept-feature' } });

    for (const attempt of [{ option: 'accept' }, { done: [] }, { activity: '__terminal__' }])
      expect((await refused(attempt)).error_kind).toBe('person_required');
    await users.owner.flows.ok('start_session', { workflow_id: 'shop' });
    expect((await people.list(users.owner.person))[0]).toMatchObject({ id: runId, waitsForPerson: true });
    expect(await people.list(users.outsider.person)).toEqual([]);
    const seen = await people.describe(users.viewer.person, runId);
    expect(seen).toMatchObject({
      path: ['plan', 'build', 'prove', 'sign-off'],
      currentActivity: 'sign-off',
      checkpoint: { cannotAnswer: expect.stringContaining('viewer') },
    });
    expect(seen.graph.activities.map(({ id }) => id)).toEqual([
      'plan',
      'build',
      'prove',
      'sign-off',
      'change',
      '__terminal__',
    ]);
    expect(seen.graph.transitions).toEqual(
      expect.arrayContaining([
        { from: 'build', to: 'prove', label: 'built', taken: true },
        { from: 'sign-off', to: 'change', label: 'Send it back', taken: false },
      ]),
    );
    await expect(answer('accept', users.viewer)).rejects.toThrow(/viewer/);
    await expect(answer('accept', users.outsider)).rejects.toThrow(/no such run/);

    await answer('accept');
    writeFiles(dir, { 'cart.js': 'exports.total = () => 5;\n' });
    expect(await step()).toMatchObject({
      status: 'blocked',
      validation: { warnings: [expect.stringMatching(/source changed/)] },
    });
    await expect(
      people.answer(users.developer.person, runId, { ticket: seen.checkpoint.ticket, option: 'accept' }),
    ).rejects.toThrow(/no longer/);
    const [sentBack] = await Promise.all([step({ wait: true }), answer('rework')]);
    expect(sentBack.steps_due).toEqual(['rework']);
    await step({ done: ['rework'] });
    await session.ok('show_changes', { since: 'session', include_diff: true });
    expect((await step({ ...PROOF, variables: { unproven_reason: 'No time.' } })).checkpoint.id).toBe('waive-proof');
    await answer('waive');
    await step();
    await answer('accept');
    expect((await step()).status).toBe('completed');
  });

  test('review-change does not end on an edited source', async () => {
    const { session, step, refused } = await follow('review-change');
    const { steps_due: done } = await step();
    expect((await finished(session, { action: 'test' })).success).toBe(false);
    await step({ done });
    await session.ok('edit_project_files', FIX);
    expect((await refused({ done: ['write-review'] })).error).toMatch(/undo_session_changes/);
    await session.ok('undo_session_changes');
    expect((await step({ done: ['write-review'] })).status).toBe('completed');
  });

  test("a project's workflow runs as it was at the start, with its loops and choices, and cannot replace the server's", async () => {
    const act = (id, actions?) => ({ kind: 'action', id, actions });
    const steps = [
      {
        kind: 'loop',
        id: 'retry',
        loopType: 'while',
        condition: is('is_done', true, '!='),
        maxIterations: 2,
        steps: [act('try'), checkpoint('again', [option('yes')])],
      },
      {
        kind: 'loop',
        id: 'once',
        loopType: 'doWhile',
        condition: is('is_done', true, '!='),
        breakCondition: is('is_late', true),
        steps: [act('mark', [{ action: 'set', target: 'is_late', value: true }])],
      },
    ];
    const files = (first) => ({
      '.farhand/workflows/ours/workflow.yaml': workflow('ours', { initialActivity: 'a' }),
      '.farhand/workflows/ours/activities/1-a.yaml': activity('a', first),
      '.farhand/workflows/ours/activities/2-b.yaml': activity('b', {
        transitions: [{ to: '__terminal__', isDefault: true, condition: is('session_evidence.tests_passed', true) }],
      }),
      '.farhand/workflows/shop/workflow.yaml': workflow('shop', { title: 'Replaced' }),
    });
    writeFiles(dir, files({ steps, transitions: [{ to: 'b' }, { to: '__terminal__' }] }));
    const link = join(dir, '.farhand/workflows/outside');
    symlinkSync(join(folder({ 'outside/workflow.yaml': workflow('outside') }), 'outside'), link);
    const { workflows } = await users.owner.flows.ok('list_workflows', { project });
    // In the sandbox the link leads nowhere, and `node --test` would stop at it in later cases.
    rmSync(link);
    commitAll(dir);
    expect(workflows.map(({ title }) => title)).toEqual([
      'Build a feature',
      'Fix a bug',
      'ours',
      'press',
      'Review a change',
      'shop',
      'split',
      'survey',
      'team',
    ]);
    expect(
      (await users.owner.caller.fails('work_on_project', { project, instruction: 'x', workflow: 'our' })).error,
    ).toMatch(/There are: .*ours/);

    const { session, step, refused } = await follow('ours');
    writeFiles(dir, files({}));
    await session.ok('work_on_project', { instruction: 'Go on' });
    await step();
    expect((await step({ done: ['try'] })).checkpoint.id).toBe('again#1');
    await step({ option: 'yes' });
    expect((await step({ done: ['try'] })).checkpoint.id).toBe('again#2');
    expect(await step({ option: 'yes' })).toMatchObject({
      steps_due: ['mark'],
      validation: { warnings: [expect.stringMatching(/bound of 2/)] },
    });
    expect((await step({ done: ['mark'] })).choices).toEqual(['b', '__terminal__']);
    expect((await refused({ activity: 'a' })).error_kind).toBe('illegal_transition');
    expect((await refused({ activity: 'b' })).error_kind).toBe('evidence_missing');

    const edited = await users.owner.caller.session(project, { workflow: 'ours' });
    expect((await edited.ok('workflow_step')).status).toBe('completed');
  });
});

describe('a fan', () => {
  test('in a coding session hands out its branches in turn, each with its own variables', async () => {
    const { step, refused } = await follow('survey');
    await step();
    const listed = { done: ['list-sites'], variables: { survey_sites: ['a', 'b'] } };
    expect((await refused({ ...listed, variables: { survey_depth: 'wide' } })).legal_values).toEqual(['deep', 'skim']);
    await step(listed);
    await step({ option: 'all' });
    expect(await step({ option: 'ok' })).toMatchObject({ activity: 'lint', steps_due: ['lint'] });
    expect((await step({ done: ['lint'], variables: { is_clean: true } })).steps_text).toMatch(/values: {one_site: a}/);
    const measured = (site_size) => step({ done: ['sizing.until-known.measure'], variables: { site_size } });
    expect((await measured(-1)).activity).toBe('probe#0');
    expect((await measured(1)).activity).toBe('probe#1');
    expect((await measured(2)).steps_text).toMatch(/Found .*"id":"a","result":{"site_size":1}.*"site_size":2/);
    expect((await step({ done: ['tell'] })).status).toBe('completed');
  });

  test('gives an editing branch a worktree and a session, whose verdict the meeting point reads as it is then', async () => {
    const { caller } = users.owner;
    const { step, refused, runId } = await follow('split');
    const { worktrees } = await step();
    const open = async ({ open: { tool, arguments: args } }) =>
      caller.with({ session_id: (await caller.ok(tool, args)).session_id });
    const { arguments: first } = worktrees[0].open;
    expect((await caller.fails('work_on_project', { ...first, mode: 'checkout' })).error).toMatch(/in a worktree/);
    await users.viewer.caller.fails('work_on_project', first);
    const [cart, docs] = [await open(worktrees[0]), await open(worktrees[1])];
    expect((await caller.fails('work_on_project', first)).error).toMatch(/has its worktree already/);
    expect((await refused({ done: ['merge'] })).outstanding).toEqual(['edit#0', 'edit#1']);

    expect((await cart.ok('workflow_step')).steps_text).toMatch(/one_part: cart/);
    await docs.ok('workflow_step');
    await cart.ok('edit_project_files', FIX);
    expect((await docs.ok('finish_coding_task')).acceptance.reason_codes).toEqual(['workflow_unfinished']);
    const [met] = await Promise.all([
      step({ wait: true }),
      ...[cart, docs].map((branch) => branch.ok('workflow_step', { done: ['change'] })),
    ]);
    expect((met.steps_due ? met : await step()).steps_due).toEqual(['merge']);
    expect((await people.describe(users.owner.person, runId)).path).toEqual(['plan', ['edit', 'edit'], 'meet']);
    expect((await step({ variable: 'edit_outputs' })).fetched_text).toMatch(
      /git_branch: .*cart[^]*verdict: needs_evidence[^]*verdict: not_applicable/,
    );
    expect((await refused({ done: ['merge'] })).error_kind).toBe('evidence_missing');

    expect(await finished(cart, { action: 'test' })).toMatchObject({ success: true, tests_passed: 1 });
    expect((await cart.ok('finish_coding_task')).acceptance.state).toBe('ready_for_review');
    await step();
    await docs.ok('write_project_file', { path: 'late.js', content: 'throw 1;\n' });
    expect((await refused({ done: ['merge'] })).error_kind).toBe('evidence_missing');
    await docs.ok('undo_session_changes');
    expect((await step({ done: ['merge'] })).status).toBe('completed');
    expect(readFileSync(join(dir, 'cart.js'), 'utf8')).toMatch(/price - tax/);
  });

  test("with workflow-server's tools, a branch that needs a worktree cannot return without one", async () => {
    const { caller, flows } = users.owner;
    const session = await caller.session(project);
    const { session_index } = await flows.ok('start_session', {
      workflow_id: 'split',
      session_id: session.opened.session_id,
    });
    const run = flows.with({ session_index });
    await run.ok('next_activity', { activity_id: 'plan' });
    await run.ok('next_activity', { activity_id: 'edit', variables_changed: { all_parts: ['only'] } });
    expect((await session.ok('finish_coding_task')).acceptance.reason_codes).toContain('workflow_unfinished');
    const back = { activity_id: 'meet', from_activity: 'edit#0' };
    const [{ tool, arguments: args }] = (await run.fails('next_activity', back)).suggested_next_actions;
    const gone = await caller.ok(tool, args);
    await caller.ok('remove_worktree', { project: gone.resolved_project });
    expect((await run.fails('next_activity', back)).error).toMatch(/has none/);
    await caller.ok(tool, args);
    expect((await run.ok('next_activity', back)).barrier.met).toBe(true);
    expect((await run.ok('next_activity', { activity_id: '__terminal__' })).status).toBe('completed');
  });
});

describe('an answer', () => {
  const byPerson = { answeredBy: 'person' };

  test('that names a way out ends its activity, even if it closes its own gate', async () => {
    const stop = option('stop', { setVariable: { is_asked: true }, transitionTo: '__terminal__' });
    define('halt', [checkpoint('go', [option('on'), stop], { when: '!is_asked' }), { kind: 'action', id: 'deploy' }]);
    const { step } = await follow('halt');
    await step();
    expect((await step({ option: 'stop' })).status).toBe('completed');
  });

  test.each([undefined, '!is_approved'])('about another source is taken back with what it set (%s)', async (when) => {
    const options = [option('yes', { setVariable: { is_approved: true }, skipActivities: ['release'] }), option('no')];
    const transitions = [{ to: 'release', condition: is('is_approved', true) }];
    define('stale', [checkpoint('approve', options, { ...byPerson, when })], transitions);
    const { session, step, runId } = await follow('stale');
    const { flows } = users.owner;
    const { session_id } = session.opened;
    const { session_index } = await flows.ok('start_session', { workflow_id: 'stale', session_id });
    const run = flows.with({ session_index });
    await run.ok('next_activity', { activity_id: 'a' });
    for (const given of ['yes', 'no']) {
      expect((await step()).status).toBe('blocked');
      await run.ok('yield_checkpoint', { checkpoint_id: 'approve' });
      for (const id of [runId, session_index]) await answerIn(id, given);
      writeFiles(dir, { 'cart.js': 'exports.total = () => 5;\n' });
      expect((await run.fails('next_activity', { activity_id: 'release' })).legal_activities).toEqual(['__terminal__']);
    }
    expect((await step()).status).toBe('completed');
    expect(await flows.ok('inspect_session', { session_index: runId, view: 'activities' })).toMatchObject({
      skipped_activities: [],
    });
  });

  test("of a person's is not overruled at another checkpoint", async () => {
    define('veto', [
      checkpoint('approve', [option('yes'), option('no', { transitionTo: '__terminal__' })], byPerson),
      checkpoint('when', [option('now', { transitionTo: 'release' })]),
    ]);
    const { flows } = users.owner;
    const { session_index } = await flows.ok('start_session', { workflow_id: 'veto', project });
    const run = flows.with({ session_index });
    await run.ok('next_activity', { activity_id: 'a' });
    await run.ok('yield_checkpoint', { checkpoint_id: 'approve' });
    await answerIn(session_index, 'no');
    await run.ok('yield_checkpoint', { checkpoint_id: 'when' });
    await run.ok('respond_checkpoint', { option_id: 'now' });
    expect((await run.fails('next_activity', { activity_id: 'release' })).legal_activities).toEqual(['__terminal__']);
  });

  test("in the console leaves a child's report for the agent", async () => {
    define('parent', [checkpoint('approve', [option('yes')], byPerson)]);
    const { flows } = users.owner;
    const { session_index } = await flows.ok('start_session', { workflow_id: 'parent', project });
    const run = flows.with({ session_index });
    await run.ok('next_activity', { activity_id: 'a' });
    const child = (await run.ok('dispatch_child', { workflow_id: 'shop' })).session_index;
    await run.ok('yield_checkpoint', { checkpoint_id: 'approve' });
    for (const activity_id of ['print', 'complete'])
      await run.ok('next_activity', { session_index: child, activity_id });
    await answerIn(session_index, 'yes');
    expect((await run.ok('resume_checkpoint')).children_completed).toMatchObject([{ session_index: child }]);
  });
});

test("steps that are due together neither undo nor misquote one another's results", async () => {
  const act = (id, action) => ({ kind: 'action', id, actions: [action] });
  const steps = [
    act('reset', { action: 'set', target: 'fault_count', value: 0 }),
    use('count'),
    act('tell', { action: 'message', message: 'Found {fault_count} faults.' }),
  ];
  define('tally', steps, [{ to: 'release', condition: is('fault_count', 3) }], {
    'techniques/count.md': technique('Count.', '## Outputs\n### fault_count\nHow many.\n'),
  });
  const { step } = await follow('tally');
  await step();
  const due = await step({ variables: { fault_count: 7 } });
  expect(due.steps_due).toEqual(['reset', 'count', 'tell']);
  expect(due.steps_text).toContain('Found {fault_count} faults.');
  expect((await step({ done: due.steps_due, variables: { fault_count: 3 } })).activity).toBe('release');
});

test("a project cannot replace what a workflow of the server's borrows", async () => {
  writeFiles(dir, { '.farhand/workflows/farhand/activities/08-prove.yaml': activity('prove') });
  expect((await (await follow('team')).step()).steps_due).toEqual(PROOF.done);
});

describe('/mcp/workflows', () => {
  test("has tools of its own, and makes a run's planning folder through the runner", async () => {
    const { flows, caller } = users.owner;
    expect((await flows.rpc('tools/list')).body.result.tools).toHaveLength(18);
    expect([(await flows.fails('read_files')).error_kind, (await caller.fails('next_activity')).error_kind]).toEqual([
      'unknown_tool',
      'unknown_tool',
    ]);
    const planning_folder = join(dir, '.engineering/artifacts/planning/winter');
    expect(
      JSON.parse(await flows.text('start_session', { workflow_id: 'press', planning_folder })).planning_folder_path,
    ).toBe(planning_folder);
    expect(existsSync(planning_folder)).toBe(true);
    expect(
      (await users.viewer.flows.fails('start_session', { workflow_id: 'press', planning_folder })).error_kind,
    ).toBe('permission_denied');
    expect((await flows.fails('start_session', { workflow_id: 'fix-bug', project })).error).toMatch(
      /session's evidence/,
    );
  });

  test('makes no planning folder, and opens no session for one, where edits are denied', async () => {
    const { flows, caller } = users.owner;
    const variables = [{ name: 'planning_folder_path', type: 'string' }];
    writeFiles(dir, {
      '.farhand/workflows/plan/workflow.yaml': workflow('plan', { initialActivity: 'a', variables }),
      '.farhand/workflows/plan/activities/1-a.yaml': activity('a'),
    });
    const planning = join(dir, '.engineering/artifacts/planning');
    const { session_index } = await flows.ok('start_session', { workflow_id: 'plan', project });
    const { session_id } = await caller.ok('start_session', { project, deny_write_tools: true });
    const state = async () => [readdirSync(planning), (await caller.ok('list_sessions', { project })).count];
    const before = await state();
    const kinds = async (more) =>
      [
        await flows.fails('start_session', { workflow_id: 'plan', planning_folder: join(planning, 'a'), ...more }),
        await flows.fails('dispatch_child', { session_index, workflow_id: 'plan', planning_slug: 'b', ...more }),
        await caller.fails('work_on_project', { project, instruction: 'a', workflow: 'plan', ...more }),
      ].map(({ error_kind }) => error_kind);

    expect(await kinds({ _wc: { record: session_id } })).toEqual(Array(3).fill('session_guard_denied'));
    await admin.ok(`PATCH projects/${project}/policy`, { edits: 'deny' });
    const denied = await kinds({}).finally(() => admin.ok(`PATCH projects/${project}/policy`, { edits: 'auto' }));
    expect([denied, await state()]).toEqual([Array(3).fill('policy_denied'), before]);
  });

  test('its start_session has a name of its own in the audit', async () => {
    const { flows, caller } = users.developer;
    await caller.ok('start_session');
    await flows.ok('start_session');
    expect((await admin.ok('GET audit?actor=developer&limit=2')).items).toMatchObject([
      { action: 'tool.workflows.start_session' },
      { action: 'tool.start_session' },
    ]);
  });

  test('names itself as the resource for OAuth', async () => {
    const challenge = (await fetch(`${url}/mcp/workflows`, { method: 'POST' })).headers.get('www-authenticate');
    const metadata = await (await fetch(/resource_metadata="(.*?)"/.exec(challenge)[1])).json();
    expect(metadata.resource).toBe(`${url}/mcp/workflows`);
  });

  test("a model can neither answer a person's checkpoint, nor go round it, nor set what it decides", async () => {
    const { flows, person } = users.outsider;
    const { session_index } = await flows.ok('start_session', { workflow_id: 'press' });
    const run = flows.with({ session_index });
    const kindOf = async (tool, args) => (await run.fails(tool, args)).error_kind;
    for (const activity_id of ['draft', 'proof', 'legal'])
      await run.ok('next_activity', { activity_id, variables_changed: { needs_lawyer: true } });
    expect(await kindOf('next_activity', { activity_id: 'print', variables_changed: { is_approved: true } })).toBe(
      'protected_variable',
    );
    expect(await kindOf('next_activity', { activity_id: 'draft' })).toBe('checkpoint_unanswered');
    const own = { message: 'Mine now', options: [option('yes'), option('no')] };
    expect(await kindOf('yield_checkpoint', { checkpoint_id: 'approve', ...own })).toBe('invalid_arguments');
    await run.ok('yield_checkpoint', { checkpoint_id: 'approve' });
    for (const way of [{ option_id: 'yes' }, { auto_advance: true }, { condition_not_met: true }])
      expect(await kindOf('respond_checkpoint', way)).toBe('person_required');

    const { checkpoint } = await people.describe(person, session_index);
    expect(checkpoint).toMatchObject({ message: 'approve?', cannotAnswer: undefined });
    await expect(people.describe(users.owner.person, session_index)).rejects.toThrow(/no such run/);
    await people.answer(person, session_index, { ticket: checkpoint.ticket, option: 'yes' });
    expect(await run.ok('resume_checkpoint')).toMatchObject({ resolved_option: 'yes', answered_by: 'outsider' });
    await run.ok('next_activity', { activity_id: 'print', variables_changed: { is_approved: true } });
  });
});
