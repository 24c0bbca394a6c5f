import { Database, Lookups } from '@farhand/database';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { DataSource } from 'typeorm';
import { Authority } from './authority.js';
import { Policies } from './policies.js';
import { ProjectPolicy } from './project-policy.entity.js';

const project = (key, root, rest = {}) => ({ key, governingKey: key, id: key, runnerKey: 'box', root, ...rest });
const PROJECTS = {
  app: project('app', '/code/app'),
  twin: project('twin', '/code/app'),
  inner: project('inner', '/code/app/sub'),
  outer: project('outer', '/code'),
  neighbour: project('neighbour', '/code/app-two'),
  remote: project('remote', '/code/app', { runnerKey: 'other box' }),
  worktree: project('worktree', '/trees/1', { governingKey: 'app' }),
  innerWorktree: project('innerWorktree', '/trees/2', { governingKey: 'inner' }),
  trees: project('trees', '/trees'),
};
const { app, inner, worktree } = PROJECTS;

const source = new DataSource({ type: 'sqlite', database: ':memory:', entities: [ProjectPolicy], synchronize: true });
let database, policies;

beforeAll(async () => {
  await source.initialize();
  const lookups = new Lookups(source);
  database = new Database(source, lookups);
  policies = new Policies(
    database,
    lookups,
    { rootOf: async (key) => PROJECTS[key].root },
    { touch() {} },
    new Authority('trusted_agent'),
  );
});
beforeEach(() => database.write((manager) => manager.deleteAll(ProjectPolicy)));
afterAll(() => source.destroy());

describe('a policy', () => {
  test('that nobody has set allows everything', async () => {
    expect(await policies.inForce(app)).toEqual({ edits: 'auto', commands: 'auto', secondPerson: false });
  });

  test.each([
    ['app', ['app', 'twin', 'inner', 'outer', 'worktree', 'innerWorktree']],
    ['neighbour', ['outer', 'neighbour']],
    ['remote', ['remote']],
    ['trees', ['worktree', 'innerWorktree', 'trees']],
  ])('of %s binds %j', async (owner, expected) => {
    await policies.set(PROJECTS[owner], { edits: 'deny' });
    const bound = [];
    for (const one of Object.values(PROJECTS)) if ((await policies.inForce(one)).edits === 'deny') bound.push(one.key);
    expect(bound).toEqual(expected);
  });

  test('that overlaps another gives the stricter of each rule, and leaves its own as they were set', async () => {
    const own = { edits: 'ask', commands: 'ask', secondPerson: false };
    await policies.set(app, { edits: 'deny', commands: 'auto', secondPerson: true });
    await policies.set(inner, own);
    expect(await policies.inForce(inner)).toEqual({ edits: 'deny', commands: 'ask', secondPerson: true });
    expect(await policies.own(inner)).toEqual({ ...own, prefixes: {} });
  });

  test('changes only in what is named, and can be loosened', async () => {
    await policies.set(app, { edits: 'deny', commands: 'ask', secondPerson: true });
    expect(await policies.set(app, { edits: 'auto' })).toEqual({
      edits: 'auto',
      commands: 'ask',
      secondPerson: true,
      prefixes: {},
    });
    expect(await policies.requireAllowed(app, 'edits')).toBe('auto');
  });

  test("of a worktree is its source's, and cannot be set", async () => {
    await policies.set(app, { edits: 'ask' });
    await expect(policies.set(worktree, { edits: 'auto' })).rejects.toMatchObject({ kind: 'invalid_arguments' });
    expect(await policies.own(worktree)).toEqual({ edits: 'ask', commands: 'auto', secondPerson: false, prefixes: {} });
  });

  test('allows a command only as far as every policy that overlaps it does', async () => {
    await policies.set(app, { commands: 'ask', prefixes: { allow: ['npm test'] } });
    await policies.set(inner, { prefixes: { allow: ['npm'], deny: ['npm publish'] } });
    expect(await policies.requireAllowed(inner, { shell: 'npm test' })).toBe('auto');
    expect(await policies.requireAllowed(inner, { shell: 'npm install' })).toBe('ask');
    await expect(policies.requireAllowed(worktree, { shell: 'npm publish' })).rejects.toThrow(
      'no command that starts with "npm publish"',
    );
  });

  test('keeps the lists of prefixes that are not named, and all of them when one is faulty', async () => {
    await policies.set(app, { prefixes: { allow: ['ls'], ask: ['git push'], deny: ['rm'] } });
    await policies.set(app, { prefixes: { allow: ['cat'], ask: [] } });
    await expect(policies.set(app, { prefixes: { allow: [], deny: ['rm *'] } })).rejects.toThrow(
      '"rm *" is not the start',
    );
    expect((await policies.own(app)).prefixes).toEqual({ allow: ['cat'], ask: [], deny: ['rm'] });
  });
});
