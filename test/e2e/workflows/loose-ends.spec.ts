// What a careless agent leaves behind must neither pass for finished work nor strand the run.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { commitAll, git } from '../../support/folders.js';
import { FIX } from '../coding/shop.js';
import { hostedTeam, prove } from './hosted-team.js';
import { activity, checkpoint, is, option, workflow } from './press.js';
import { DONE } from './survey.js';

const act = (id, actions?) => ({ kind: 'action', id, actions });
const doing = (id) => ({ steps: [act(id)], ...DONE });
const APPROVE = checkpoint('approve', [option('yes')], { answeredBy: 'person' });
const MERGE = act('merge', [{ action: 'validate', target: 'session_evidence.branches_ready' }]);
const UNCHANGED = 'session_evidence.changed_files == 0';
const BREAK = { changes: [{ path: 'cart.js', edits: [{ old_text: 'price - tax', new_text: 'nonsense(' }] }] };

const define = (id, graph, activities, more = {}) => ({
  [`${id}/workflow.yaml`]: workflow(id, { initialActivity: Object.keys(activities)[0], graph, ...more }),
  ...Object.fromEntries(
    Object.entries(activities).map(([name, body], at) => [`${id}/activities/${at}-${name}.yaml`, activity(name, body)]),
  ),
});
const inWorktrees = (id, parts, activities, graph = {}) =>
  define(
    id,
    { plan: { done: { activity: 'edit', over: 'all_parts', variable: 'one_part' } }, edit: { done: 'meet' }, ...graph },
    { plan: DONE, edit: { worktree: true, ...doing('change') }, ...activities },
    { variables: [{ name: 'all_parts', type: 'array', defaultValue: parts }] },
  );

const DEFINITIONS = {
  ...inWorktrees('merged', ['cart'], { meet: { steps: [MERGE, act('tell')] } }),
  ...inWorktrees('signed', ['cart'], { meet: { steps: [APPROVE] } }),
  ...inWorktrees(
    'gated',
    ['cart', 'docs'],
    {
      meet: {
        exits: [
          { id: 'good', when: 'session_evidence.branches_ready' },
          { id: 'bad', isDefault: true },
        ],
      },
      ship: { steps: [act('publish')] },
      mend: { steps: [act('repair')] },
    },
    { meet: { good: 'ship', bad: 'mend' } },
  ),
  ...define(
    'chained',
    {
      plan: { done: ['scan', 'older'] },
      scan: { done: 'meet' },
      meet: { done: { activity: 'mend', over: 'scan_outputs.0.result.all_faults', variable: 'one_fault' } },
      mend: { done: 'last' },
    },
    {
      ...{ plan: DONE, scan: doing('scan'), meet: doing('read'), mend: doing('mend'), last: {} },
      older: { steps: [act('look')], transitions: [{ to: 'meet', condition: is('is_fine', true) }] },
    },
  ),
  ...define(
    'listed',
    { a: { passed: 'ship', rejected: '__terminal__' } },
    {
      a: {
        steps: [
          {
            ...{ kind: 'loop', id: 'tries', loopType: 'doWhile', continueWhile: is('is_again', true) },
            steps: [
              act(
                'list',
                ['all_items', 'is_again'].map((target) => ({ action: 'set', target })),
              ),
              {
                ...{ kind: 'loop', id: 'each', loopType: 'forEach', over: 'all_items', variable: 'one_item' },
                steps: [checkpoint('fine', [option('yes'), option('no', { exit: 'rejected' })])],
              },
            ],
          },
        ],
        exits: [{ id: 'passed', isDefault: true }, { id: 'rejected' }],
      },
      ship: { steps: [act('publish')] },
    },
  ),
  ...define('outer', {}, { a: {} }),
  ...define('unchanged', {}, { a: { steps: [act('look', [{ action: 'validate', target: UNCHANGED }])] } }),
  ...define('asked', {}, { a: { steps: [APPROVE] } }),
  ...define('early', { complete: { done: 'sign' } }, { complete: DONE, sign: { steps: [APPROVE] } }),
};

let team, caller, flows;

beforeAll(async () => {
  team = await hostedTeam(DEFINITIONS);
  ({ caller, flows } = team.users.owner);
});
afterAll(() => team.app.close());

async function open({ tool, arguments: args }, by = caller) {
  const { session_id, resolved_project: project, worktree } = await by.ok(tool, args);
  const session = by.with({ session_id });
  const first = await session.ok('workflow_step');
  const root = git(team.dir, 'branch', '--list', worktree.branch, '--format=%(worktreepath)').trim();
  const leave = () => session.ok('workflow_step', { done: ['change'] });
  return Object.assign(session, { project, root, first, leave, gitBranch: worktree.branch });
}

describe('a branch with a worktree', () => {
  test('that changes after it returned is judged as it is, also by a call that waited', async () => {
    const { step } = await team.follow('gated');
    const { worktrees } = await step();
    const [cart, docs] = [await open(worktrees[0].open), await open(worktrees[1].open)];
    const waiting = step({ wait: true });
    await cart.leave();
    await cart.ok('edit_project_files', BREAK);
    await docs.leave();
    const met = await waiting;
    expect((met.steps_due ? met : await step()).activity).toBe('mend');
  });

  test('that is closed in flight is named, and cannot bring its commits along unproven', async () => {
    const { step } = await team.follow('merged');
    const cart = await open((await step()).worktrees[0].open);
    await cart.ok('close_session');
    const [{ open: again, earlier_project }] = (await step()).worktrees;
    expect(earlier_project).toBe(cart.project);
    const refusal = await caller.fails(again.tool, { ...again.arguments, base_ref: cart.gitBranch });
    expect(refusal.error).toContain('from its HEAD');
  });

  test('that is removed keeps no verdict, and can be done again', async () => {
    const { step, refused } = await team.follow('merged');
    const cart = await open((await step()).worktrees[0].open);
    await cart.leave();
    const { steps_due: done } = await step();
    await cart.ok('edit_project_files', BREAK);
    expect((await refused({ done })).error).toMatch(/Prove edit#0 in its session/);
    commitAll(cart.root);
    await caller.ok('remove_worktree', { project: cart.project });
    const refusal = await refused({ done });
    expect(refusal.error).toContain('The session or worktree of edit#0 is gone');
    const again = await open(refusal.suggested_next_actions.at(-1));
    expect(again.first).toMatchObject({ steps_due: ['change'], steps_text: expect.stringContaining('one_part: cart') });
    expect((await refused({ done })).outstanding).toEqual(['edit#0']);
    await again.leave();
    expect((await step()).steps_due).toEqual(done);
    expect((await step({ done })).steps_due).toEqual(['tell']);
    expect((await step({ variable: 'edit_outputs' })).fetched_text).toContain(again.gitBranch);

    git(team.dir, 'worktree', 'remove', '--force', again.root);
    expect((await step({ done: ['tell'] })).status).toBe('completed');
  });

  test('that is merged broken does not count when it is done again with no change', async () => {
    const { session, step, refused } = await team.follow('merged');
    const cart = await open((await step()).worktrees[0].open);
    await cart.ok('edit_project_files', BREAK);
    await cart.leave();
    const { steps_due: done } = await step();
    commitAll(cart.root);
    git(team.dir, 'merge', '--ff-only', cart.gitBranch);
    try {
      await caller.ok('remove_worktree', { project: cart.project });
      await (await open((await refused({ done })).suggested_next_actions.at(-1))).leave();
      await step();
      expect((await refused({ done })).error).toContain('edit#0 was done again with no change');
      const mend = { old_text: 'nonsense(', new_text: 'price + tax' };
      await session.ok('edit_project_files', { changes: [{ path: 'cart.js', edits: [mend] }] });
      await prove(session);
      expect((await step({ done })).steps_due).toEqual(['tell']);
    } finally {
      git(team.dir, 'reset', '--hard', '--quiet', 'HEAD^');
    }
  });

  test.each([
    ["counts once its proven work is proven in the run's own", true],
    ['does not count if it was never proven', false],
  ])('whose session is closed %s', async (_, isProven) => {
    const { session, step, refused } = await team.follow('merged');
    const cart = await open((await step()).worktrees[0].open);
    await cart.ok('edit_project_files', FIX);
    if (isProven) await prove(cart);
    await cart.leave();
    await cart.ok('close_session');
    const { steps_due: done } = await step();
    expect((await refused({ done })).error_kind).toBe('evidence_missing');
    await session.ok('edit_project_files', FIX);
    await prove(session);
    expect((await session.call('workflow_step', { done })).success).toBe(isProven);
  });

  test('is part of what a person answers about, and its author is no second person', async () => {
    const { step, answer } = await team.follow('signed');
    const call = (await step()).worktrees[0].open;
    const cart = await open(call, team.users.developer.caller);
    await cart.leave();
    await step();
    const requireSecond = (second_person) => team.admin.ok(`PATCH projects/${team.project}/policy`, { second_person });
    await requireSecond(true);
    await expect(answer('yes')).rejects.toThrow('second person');
    await requireSecond(false);
    await answer('yes');
    await cart.ok('edit_project_files', BREAK);
    expect(await step()).toMatchObject({ status: 'blocked', checkpoint: { id: 'approve' } });
    await answer('yes');
    await cart.ok('edit_project_files', { changes: [{ path: 'unseen.js', kind: 'create', content: 'nonsense(' }] });
    await cart.ok('close_session');
    expect(await step()).toMatchObject({ status: 'blocked', checkpoint: { id: 'approve' } });

    const worktrees = git(team.dir, 'worktree', 'list');
    expect((await caller.fails(call.tool, call.arguments)).error).toMatch(/still active: approve.*\/console\//);
    expect(git(team.dir, 'worktree', 'list')).toBe(worktrees);
    await answer('yes');
    expect((await step()).status).toBe('completed');
  });
});

test('a branch with no open transition still returns, and a list that it got wrong can be mended', async () => {
  const { step, refused } = await team.follow('chained');
  await step();
  await step({ done: ['scan'], variables: { all_faults: ['a', 'a'] } });
  expect((await step({ done: ['look'] })).activity).toBe('meet');
  const mended = (path) => ({ done: ['read'], variables: { [path]: ['a'] } });
  expect((await refused({ done: ['read'] })).error).toContain('"a" twice');
  expect((await refused(mended('scan_outputs.0.verdict'))).error_kind).toBe('protected_variable');
  expect((await step(mended('scan_outputs.0.result.all_faults'))).activity).toBe('mend#0');
});

test.each([
  ['stands after a yes about another', ['no', 'yes'], undefined],
  ['gives way to a later yes about the same', ['yes', 'no'], 'ship'],
])('a no about one element of a list %s', async (_, answers, activity) => {
  const { step } = await team.follow('listed');
  await step();
  await step({ done: ['list'], variables: { all_items: ['a', 'b'], is_again: true } });
  for (const option of answers) await step({ option });
  await step({ done: ['list'], variables: { all_items: ['b'], is_again: false } });
  expect((await step({ option: 'yes' })).activity).toBe(activity);
});

async function begin() {
  git(team.dir, 'checkout', '--quiet', '.');
  const session = await caller.session(team.project);
  const { session_id } = session.opened;
  const start = async (args) =>
    flows.with({ session_index: (await flows.ok('start_session', { session_id, ...args })).session_index });
  const reasons = async () => (await session.ok('finish_coding_task')).acceptance.reason_codes;
  return { session, session_id, start, reasons, close: () => caller.ok('close_session', { session_id }) };
}

describe("closing a run's session", () => {
  const END = { activity_id: '__terminal__' };

  test('does not let a new one answer for its gates', async () => {
    const kept = { workflow_id: 'unchanged', planning_folder: 'gated' };
    const first = await begin();
    const run = await first.start(kept);
    await run.ok('next_activity', { activity_id: 'a' });
    await first.session.ok('edit_project_files', BREAK);
    await first.close();
    const { session_id } = (await caller.session(team.project)).opened;
    expect((await flows.fails('start_session', { ...kept, session_id })).error).toMatch(/has gates.*another folder/);
    expect((await run.fails('next_activity', END)).error).toContain('It is closed: start the workflow anew');
  });

  test("takes back a person's answer, as the source may have changed since", async () => {
    const { session, start, close } = await begin();
    const run = await start({ workflow_id: 'asked' });
    const approve = async () => {
      await run.ok('yield_checkpoint', { checkpoint_id: 'approve' });
      const waiting = await team.people.list(team.users.owner.person, { waitsForPerson: true });
      expect(waiting).toContainEqual(expect.objectContaining({ id: run.defaults.session_index, status: 'blocked' }));
      await team.answerIn(run.defaults.session_index, 'yes');
    };
    await run.ok('next_activity', { activity_id: 'a' });
    await approve();
    await session.ok('edit_project_files', BREAK);
    await close();
    expect((await run.fails('next_activity', END)).error_kind).toBe('checkpoint_unanswered');
    await approve();
    expect((await run.ok('next_activity', END)).status).toBe('completed');
  });

  test.each([
    ['leaves behind a child with gates, which could never end', 'unchanged', false],
    ['lets any other child hold the next session back', 'asked', true],
  ])('%s', async (_, child, isHeld) => {
    const kept = { workflow_id: 'outer', planning_folder: `moved-${child}` };
    const first = await begin();
    const run = await first.start(kept);
    await run.ok('next_activity', { activity_id: 'a' });
    await run.ok('dispatch_child', { workflow_id: child });
    await first.close();
    const second = await begin();
    await second.start(kept);
    expect(await second.reasons()).toContain('workflow_unfinished');
    await run.ok('next_activity', END);
    expect((await second.reasons()).includes('workflow_unfinished')).toBe(isHeld);
  });
});

describe("a session's workflow is unfinished", () => {
  test('while a child of its run is, even one from before the run had a session', async () => {
    const { start, reasons } = await begin();
    const kept = { workflow_id: 'outer', planning_folder: 'parent' };
    const run = await start({ ...kept, session_id: undefined, project: team.project });
    await run.ok('next_activity', { activity_id: 'a' });
    await run.ok('dispatch_child', { workflow_id: 'early' });
    await start(kept);
    expect((await run.ok('next_activity', { activity_id: '__terminal__' })).status).toBe('completed');
    expect(await reasons()).toContain('workflow_unfinished');
  });

  test('in an activity named complete that leads on', async () => {
    const { start, reasons } = await begin();
    await (await start({ workflow_id: 'early' })).ok('next_activity', { activity_id: 'complete' });
    expect(await reasons()).toContain('workflow_unfinished');
  });

  test('once it has resumed a run, which no other session can take while it is open', async () => {
    const kept = { workflow_id: 'early', planning_folder: 'kept' };
    await flows.ok('start_session', { ...kept, project: team.project });
    const [first, second] = [await begin(), await begin()];
    const run = await first.start(kept);
    expect(await first.reasons()).toContain('workflow_unfinished');
    const refusal = await flows.fails('start_session', { ...kept, session_id: second.session_id });
    expect(refusal.error).toContain(first.session_id);
    await first.close();
    await run.ok('next_activity', { activity_id: 'complete' });
    await second.start(kept);
    expect(await second.reasons()).toContain('workflow_unfinished');
  });
});
