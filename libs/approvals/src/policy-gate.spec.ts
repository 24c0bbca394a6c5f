import { Database, Lookups } from '@farhand/database';
import { Authority, Policies } from '@farhand/policies';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { DataSource } from 'typeorm';
import { ProjectPolicy } from '../../policies/src/project-policy.entity.js';
import { Approval } from './approval.entity.js';
import { Approvals } from './approvals.js';
import { PolicyGate } from './policy-gate.js';

const project = (key) => ({ key, governingKey: key, id: key, runnerKey: 'box', root: `/code/${key}` });
const [app, neighbour] = [project('app'), project('neighbour')];

const source = new DataSource({
  type: 'sqlite',
  database: ':memory:',
  entities: [Approval, ProjectPolicy],
  synchronize: true,
});
let database, policies, approvals, gate;

beforeAll(async () => {
  await source.initialize();
  const lookups = new Lookups(source);
  const activity = { touch() {} };
  database = new Database(source, lookups);
  const authority = new Authority('trusted_agent');
  policies = new Policies(database, lookups, undefined, activity, authority);
  approvals = new Approvals(source.getRepository(Approval), database, activity);
  gate = new PolicyGate(policies, approvals, authority);
});
beforeEach(() =>
  database.write((manager) => Promise.all([Approval, ProjectPolicy].map((one) => manager.deleteAll(one)))),
);
afterAll(() => source.destroy());

const AGENT = { ownerId: 'owner', credentialId: 'token' };

function admit(effect, projects, call = {}) {
  return gate.admit({
    spec: { name: 'some_tool', effect },
    call: { principal: AGENT, profile: 'direct', publicUrl: 'https://farhand.test', ...call },
    args: {},
    projects,
    background: async () => undefined,
  });
}

const outcome = (...call) =>
  admit(...call).then(
    () => 'runs',
    (error) => ({ approval_pending: 'waits', policy_denied: 'denied' })[error.kind] ?? error,
  );

describe('the gate', () => {
  test.each([
    [undefined, { create: 'runs', edit: 'runs', command: 'runs' }],
    [{ secondPerson: true }, { create: 'runs', edit: 'runs', command: 'runs' }],
    [{ edits: 'ask' }, { create: 'waits', edit: 'waits', command: 'runs' }],
    [{ edits: 'deny' }, { create: 'denied', edit: 'denied', command: 'runs' }],
    [{ commands: 'ask' }, { create: 'runs', edit: 'runs', command: 'waits' }],
    [{ commands: 'deny' }, { create: 'runs', edit: 'runs', command: 'denied' }],
  ])('under the policy %j gives %j', async (policy, expected) => {
    if (policy) await policies.set(app, policy);
    const outcomes = {};
    for (const effect of ['create', 'edit', 'command']) outcomes[effect] = await outcome(effect, [app]);
    expect(outcomes).toEqual(expected);
  });

  test.each([
    ['a person', 'ask', { principal: { ...AGENT, isPerson: true } }, 'runs'],
    ['a person', 'deny', { principal: { ...AGENT, isPerson: true } }, 'runs'],
    ['an approved call', 'ask', { approvedFor: ['app'] }, 'runs'],
    ['an approved call', 'deny', { approvedFor: ['app'] }, 'denied'],
    ['a call approved for another project', 'ask', { approvedFor: ['neighbour'] }, 'waits'],
  ])('meets %s under "%s"', async (_, edits, call, expected) => {
    await policies.set(app, { edits });
    expect(await outcome('edit', [app], call)).toBe(expected);
  });

  test.each([
    ['auto', 'auto', [], 'runs', []],
    ['auto', 'ask', [], 'waits', [['neighbour']]],
    ['ask', 'ask', [], 'waits', [['app', 'neighbour']]],
    ['ask', 'ask', ['app'], 'waits', [['neighbour']]],
    ['ask', 'ask', ['app', 'neighbour'], 'runs', []],
    ['ask', 'deny', [], 'denied', []],
  ])(
    'judges a call on two projects, "%s" and "%s", approved for %j',
    async (one, two, approvedFor, expected, asked) => {
      await policies.set(app, { edits: one });
      await policies.set(neighbour, { edits: two });
      expect(await outcome('edit', [app, neighbour], { approvedFor })).toBe(expected);
      expect((await approvals.waitingIn([app, neighbour])).map(({ projectKeys }) => projectKeys)).toEqual(asked);
    },
  );

  test('tells a waiting agent the link for the user, and the call that waits', async () => {
    await policies.set(app, { commands: 'ask' });
    const refusal = await admit('command', [app]).catch((error) => error);
    const [{ id }] = await approvals.waitingIn([app]);
    expect(refusal.explanation).toBe(
      `This call waits for a person at https://farhand.test/console/approvals/${id}, and runs once approved. ` +
        'Give the user that link, and wait for the result. Do not send the call again.',
    );
    expect(refusal.details).toEqual({
      approval_id: id,
      suggested_call: {
        tool: 'wait_for_approval',
        arguments: { approval_id: id },
        follow_up_kind: 'mechanically_followable',
      },
    });
  });

  test('under restricted authority, lets through neither an approved call nor one that reaches no project', async () => {
    const restricted = new PolicyGate(policies, approvals, new Authority('restricted'));
    const admitted = (projects, call) => restricted.admit({ spec: { effect: 'command' }, call, projects });
    const refusal = { kind: 'permission_denied' };
    await expect(admitted([], { principal: AGENT })).rejects.toMatchObject(refusal);
    await expect(admitted([app], { principal: AGENT, approvedFor: ['app'] })).rejects.toMatchObject(refusal);
    await expect(admitted([app], { principal: { ...AGENT, isPerson: true } })).resolves.toBeUndefined();
  });

  test('tells a denied agent what is denied, and where', async () => {
    await policies.set(app, { commands: 'deny' });
    await expect(admit('command', [app])).rejects.toMatchObject({
      explanation: 'The policy of app allows agents no commands. Tell the user; do not work around it.',
    });
  });
});
