import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { folder, git } from '../../support/folders.js';
import { startTeam } from '../../support/team.js';
import { signedIn } from '../../support/visitor.js';
import { FIX, brokenShop } from '../coding/shop.js';
import { activity, checkpoint, option, workflow } from './press.js';

const RELEASE = {
  'release/workflow.yaml': workflow('release', { initialActivity: 'sign' }),
  'release/activities/01-sign.yaml': activity('sign', {
    steps: [checkpoint('ship', [option('yes'), option('no')], { answeredBy: 'person' })],
  }),
};
const REFUSAL =
  'This project needs a second person to accept work that your agent may have had a hand in. Ask another of its developers.';

let team, project, dir;
const users = {};

beforeAll(async () => {
  team = await startTeam({ FARHAND_WORKFLOWS_DIR: folder(RELEASE) });
  for (const name of ['author', 'helper', 'reviewer'])
    users[name] = { agent: await team.user(name), console: (await signedIn(team, name)).api };
  ({ project, dir } = await team.runner('author', 'box', brokenShop()));
  for (const name of ['helper', 'reviewer']) await team.grant(project, name, 'developer');
});
beforeEach(async () => {
  git(dir, 'checkout', '--quiet', '.');
  await requireSecondPerson(true);
});

const requireSecondPerson = (second_person) => team.admin.ok(`PATCH projects/${project}/policy`, { second_person });

/** What the page says to a user, and what becomes of their answer. */
async function answer(name, runId, option) {
  const { console } = users[name];
  const { ticket, cannotAnswer } = (await console.ok(`GET console/workflows/${runId}`)).checkpoint;
  const { status, body } = await console.send(`POST console/workflows/${runId}/answer`, { ticket, option });
  return { page: cannotAnswer, status, error: body?.error };
}
const refused = { page: REFUSAL, status: 403, error: REFUSAL };
const taken = { status: 204 };

async function askToShip(run) {
  await run.ok('next_activity', { activity_id: 'sign' });
  await run.ok('yield_checkpoint', { checkpoint_id: 'ship' });
}
async function startRelease() {
  const flows = users.author.agent.at('/mcp/workflows');
  const { session_index } = await flows.ok('start_session', { workflow_id: 'release', project });
  return { id: session_index, run: flows.with({ session_index }), flows };
}
const helperEdits = () =>
  users.helper.agent.ok('write_project_file', { project, path: `${crypto.randomUUID()}.md`, content: 'a' });

test("nobody waives the proof of their own agent's feature, or accepts it", async () => {
  const session = await users.author.agent.session(project, { workflow: 'build-feature' });
  const step = (args = {}) => session.ok('workflow_step', args);
  await step();
  await step({ done: ['draft-plan'], variables: { plan_summary: 'Add tax.', planned_tasks: ['only'] } });
  await step({ option: 'agree' });
  await session.ok('edit_project_files', FIX);
  await helperEdits();
  const { steps_due: done } = await step({ done: ['build-task'] });
  await session.ok('show_changes', { since: 'session', include_diff: true });
  const { next } = await step({ done, variables: { unproven_reason: 'No time.' } });
  const runId = /workflows\/(\w+)/.exec(next)[1];

  for (const [id, option] of [
    ['waive-proof', 'waive'],
    ['accept-feature', 'accept'],
  ]) {
    expect(await step()).toMatchObject({ status: 'blocked', checkpoint: { id } });
    expect(await answer('author', runId, option)).toEqual(refused);
    expect(await answer('helper', runId, option)).toEqual(refused);
    expect(await step()).toMatchObject({ status: 'blocked', checkpoint: { id } });
    expect(await answer('reviewer', runId, option)).toEqual(taken);
  }
  expect((await step()).status).toBe('completed');
  expect(await team.audit({ actor: 'author', outcome: 'denied' })).toHaveLength(2);
});

test('a run on no session holds the work done since it began, and a child that of its parent', async () => {
  await helperEdits();
  const later = await startRelease();
  await askToShip(later.run);
  expect(await answer('author', later.id, 'yes')).toEqual(refused);
  expect(await answer('helper', later.id, 'yes')).toEqual(taken);

  const parent = await startRelease();
  await helperEdits();
  const { session_index } = await parent.run.ok('dispatch_child', { workflow_id: 'release' });
  await askToShip(parent.flows.with({ session_index }));
  expect(await answer('helper', session_index, 'yes')).toEqual(refused);
  expect(await answer('reviewer', session_index, 'yes')).toEqual(taken);
});

test("without the rule, a person answers their own agent's run", async () => {
  const { id, run } = await startRelease();
  await askToShip(run);
  await requireSecondPerson(false);
  expect(await answer('author', id, 'yes')).toEqual(taken);
});
