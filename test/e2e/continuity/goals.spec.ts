import { beforeAll, expect, test } from '@jest/globals';
import { randomUUID } from 'node:crypto';
import { Caller } from '../../support/caller.js';
import { startServer } from '../../support/product.js';

let caller: Caller;
const keyed = (args: object) => ({ idempotency_key: randomUUID(), ...args });
const steps = ['a', 'b', 'c'].map((id) => ({ id, title: `Step ${id}` }));
const create = async (more = {}) =>
  (await caller.ok('create_goal', keyed({ title: 'Ship', objective: 'Ship it', steps, ...more }))).goal;
const at = ({ summary }, more: object) =>
  keyed({ goal_id: summary.goal_id, expected_revision: summary.revision, ...more });
const statuses = (goal) => goal.steps.map(({ status }) => status);

beforeAll(async () => {
  ({ caller } = await startServer());
});

test('get_goal gives the goal that a write gave, and a repeated key gives the first result', async () => {
  const args = keyed({ title: 'Ship', objective: 'Ship it', steps, completion_conditions: ['It is out'] });
  const [first, again] = [await caller.ok('create_goal', args), await caller.ok('create_goal', args)];
  expect(first).toMatchObject({
    created: true,
    replayed: false,
    state_changed: true,
    goal: { completion_conditions: ['It is out'] },
  });
  expect(again).toEqual({ created: false, replayed: true, state_changed: false, goal: first.goal });
  expect(await caller.ok('get_goal', { goal_id: first.goal.summary.goal_id })).toEqual({ goal: first.goal });
  expect((await caller.fails('create_goal', { ...args, title: 'Other' })).error_kind).toBe('goal_idempotency_conflict');
});

test.each([
  [{ completion_conditions: Array(9).fill('a') }, 'completion_conditions'],
  [{ completion_conditions: [' \n'] }, 'is blank'],
  [{ completion_conditions: ['é'.repeat(257)] }, 'at most 512 bytes'],
  [{ steps: [steps[0], steps[0]] }, 'same id'],
  [{ controller_agent_id: 'wc_dagent_none' }, 'no agent'],
])('a goal with %j is refused', async (more, cause) => {
  expect((await caller.fails('create_goal', keyed({ title: 'a', objective: 'a', ...more }))).error).toContain(cause);
});

test('of two writers at one revision one wins, and the other learns the current revision', async () => {
  const goal = await create({ completion_conditions: ['Kept'] });
  const results = await Promise.all(['One', 'Two'].map((title) => caller.call('update_goal', at(goal, { title }))));
  const [won, lost] = results.sort(({ success }) => (success ? -1 : 1)).map(({ output }) => output);
  expect(won.goal).toMatchObject({ summary: { revision: 2 }, completion_conditions: ['Kept'], steps: goal.steps });
  expect(lost).toMatchObject({ error_kind: 'goal_revision_conflict', current_revision: 2 });
  expect((await caller.fails('update_goal', at(won.goal, {}))).error_kind).toBe('goal_update_empty');
  expect(
    (await caller.ok('update_goal', at(won.goal, { completion_conditions: [] }))).goal.completion_conditions,
  ).toEqual([]);
});

test('steps only go forward, one at a time, and a goal completes only when they all have', async () => {
  let goal = await create();
  const checkpoint = async (more: object) =>
    (goal = (await caller.ok('checkpoint_goal', at(goal, { summary: 'Going', ...more }))).goal);
  expect(statuses(await checkpoint({ completed_step_ids: ['a'], current_step_id: 'b' }))).toEqual([
    'completed',
    'in_progress',
    'pending',
  ]);
  expect(statuses(await checkpoint({ current_step_id: 'c' }))).toEqual(['completed', 'pending', 'in_progress']);
  for (const wrong of [{ current_step_id: 'a' }, { completed_step_ids: ['b', 'z'] }])
    expect((await caller.fails('checkpoint_goal', at(goal, { summary: 'a', ...wrong }))).error).toContain(
      'Its steps are: a, b, c',
    );
  expect(await caller.fails('update_goal', at(goal, { lifecycle: 'completed' }))).toMatchObject({
    error_kind: 'goal_plan_incomplete',
    error: expect.stringContaining('b, c'),
  });
  await checkpoint({ completed_step_ids: ['b', 'c'] });
  const end = at(goal, { lifecycle: 'completed', terminal_reason: 'Out' });
  ({ goal } = await caller.ok('update_goal', end));
  expect((await caller.ok('update_goal', end)).replayed).toBe(true);
  expect((await caller.fails('update_goal', at(goal, { lifecycle: 'active' }))).error_kind).toBe('goal_terminal');
});

test('links are made once, and at most 64 times', async () => {
  const { goal_id } = (await create()).summary;
  const link = async () => {
    const { task } = await caller.ok('create_agent_task', keyed({ title: 'a', instruction: 'a' }));
    return keyed({ goal_id, task_id: task.task_id });
  };
  const first = await link();
  expect((await caller.ok('associate_goal_agent_task', first)).goal.correlations).toEqual([
    { kind: 'agent_task', id: first.task_id },
  ]);
  expect((await caller.ok('associate_goal_agent_task', { ...first, idempotency_key: 'again' })).state_changed).toBe(
    false,
  );
  for (let n = 1; n < 64; n++) await caller.ok('associate_goal_agent_task', await link());
  expect((await caller.fails('associate_goal_agent_task', await link())).error).toContain('64 links');
});

test("a search ignores letter case and takes % as text, and no one finds another's goal", async () => {
  const { summary } = await create({ title: 'ÉTÉ at 100%' });
  const found = async (query: string, who = caller) => (await who.ok('list_goals', { query })).goals;
  expect([await found('e\u0301te\u0301'), await found('%'), await found('_')]).toEqual([[summary], [summary], []]);
  const stranger = new Caller(caller.url, 'a-key-of-another-group');
  expect(await found('', stranger)).toEqual([]);
  expect((await stranger.fails('update_goal', at({ summary }, { title: 'Mine' }))).error_kind).toBe('goal_not_found');
});
