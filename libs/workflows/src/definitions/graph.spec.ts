import { describe, expect, test } from '@jest/globals';
import { describe as spell } from '../conditions/expression.js';
import { openWays } from '../engine/routing.js';
import { wasStopped } from '../engine/stopping.js';
import { Library } from './library.js';
import { checkpointsOf } from './model.js';

const version = '1.0.0';
const technique = (sections = '') => `---\nmetadata: {version: 1}\n---\n## Capability\nWork.\n${sections}`;
const libraryOf = (files: Record<string, object | string>) =>
  new Library(
    new Map(
      Object.entries(files).map(([file, body]) => [file, typeof body === 'string' ? body : JSON.stringify(body)]),
    ),
  );

/** The workflow `w`, with its activities and routines by id. */
function load(head: object, activities: Record<string, object>, routines: Record<string, object> = {}, more = {}) {
  const named = (folder: string, all: Record<string, object>) =>
    Object.entries(all).map(([id, fields]) => [`w/${folder}${id}.yaml`, { id, version, name: id, ...fields }]);
  return libraryOf({
    'w/workflow.yaml': { id: 'w', title: 'w', version, ...head },
    ...Object.fromEntries([...named('activities/1-', activities), ...named('routines/', routines)]),
    ...more,
  }).workflow('w');
}

const done = { exits: [{ id: 'done' }] };
const is = (variable: string, value: unknown = true) => ({ type: 'simple', variable, operator: '==', value });
const asks = (effect?: object) => ({
  kind: 'checkpoint',
  id: 'c',
  message: '?',
  options: [{ id: 'o', label: 'o', effect }],
});

describe('a graph with a hole does not load', () => {
  const fan = (to: unknown, b = 'd', c = 'd') => ({ a: { done: to }, b: { done: b }, c: { done: c } });
  const each = { activity: 'b', over: 'all_items', variable: 'one_item' };
  const writes = (fields: object) => ({ variables: { writes: [{ name: 'one_item', type: 'string', ...fields }] } });
  test.each<[string, object, object?]>([
    ['the exit done of c is not bound', { a: { done: 'b' }, b: { done: 'c' } }],
    ['graph.a.done: there is no activity e', fan('e')],
    ['graph.d.more: d has no such exit', { ...fan('b'), d: { more: 'a' } }],
    ['graph: there is no activity e', { ...fan('b'), e: {} }],
    [
      'must have isDefault, and 0 do',
      { ...fan('b'), d: { x: 'a', y: 'a' } },
      { d: { exits: [{ id: 'x' }, { id: 'y' }] } },
    ],
    ['two exits of a have one id', fan('b'), { a: { exits: [{ id: 'done', isDefault: true }, { id: 'done' }] } }],
    ['names the exit gone', fan('b'), { a: { ...done, steps: [asks({ exit: 'gone' })] } }],
    ['the exit done does not parse', fan('b'), { a: { exits: [{ id: 'done', when: 'session_evidence.reviewed =' }] } }],
    [
      'lets an agent take done without its evidence',
      fan('b'),
      { a: { steps: [asks({ exit: 'done' })], exits: [{ id: 'done', when: 'session_evidence.reviewed' }] } },
    ],
    ['two or more', fan(['b'])],
    ['names an activity twice', fan(['b', each])],
    ['a branch cannot be the end', fan(['b', '__terminal__'])],
    ['the branch d has no exit', fan(['b', 'd'])],
    ['they lead to d and a', fan(['b', 'c'], 'd', 'a')],
    ['and not at __terminal__', fan(each, '__terminal__')],
    ['and not at a', fan(each, 'a')],
    ['cannot open a fan of its own', { ...fan(each), b: { done: { ...each, activity: 'c' } } }],
    ['would stop the other branches', fan(each), { b: { ...done, steps: [asks()] } }],
    ['one_item holds each element', fan(each), { b: { ...done, ...writes({}) } }],
    ['disagrees on its type', fan('b'), { a: { ...done, ...writes({}) }, d: writes({ type: 'number' }) }],
    [
      'disagrees on its values',
      fan('b'),
      { a: { ...done, ...writes({ values: ['x'] }) }, d: writes({ defaultValue: 'y' }) },
    ],
  ])('%s', (problem, graph, activities = {}) => {
    expect(() => load({ graph }, { a: done, b: done, c: done, d: {}, ...activities })).toThrow(problem);
  });

  test.each<[string, object]>([
    ['write its transitions', { ...done, transitions: [] }],
    ['not among the values', writes({ values: ['x'], defaultValue: 'y' })],
    ['only a string has values', writes({ type: 'number', values: ['1'] })],
  ])('an activity is left out: %s', (problem, a) => {
    expect(load({}, { a }).dropped).toMatchObject([{ detail: expect.stringContaining(problem) }]);
  });
});

describe('the ways out', () => {
  const branch = (transitionTo?: string, more = {}) => ({ id: 'b', label: 'b', transitionTo, ...more });
  const decide = (...branches: object[]) => ({
    decisions: [{ id: 'd', name: 'd', branches }],
    transitions: [{ to: 'z' }],
  });
  const proven = 'session_evidence.tests_passed';
  const exits = [
    { id: 'z', isDefault: true },
    { id: 'x', when: 'p' },
    { id: 'y', when: 'q' },
  ];
  test.each<[string, object, object, string[]]>([
    ['the first exit that holds', { exits }, { p: true, q: true }, ['x']],
    ['else the default', { exits }, {}, ['z']],
    ['beside which a bare exit is a choice', { exits: [exits[0], { id: 'x' }] }, {}, ['x', 'z']],
    ['unless an option names it', { exits: [exits[0], { id: 'x' }], steps: [asks({ exit: 'x' })] }, {}, ['z']],
    ['a default whose condition is false', { exits: [{ id: 'x', when: 'p' }] }, {}, ['x']],
    ['but not in place of evidence', { exits: [{ id: 'x', when: proven }] }, {}, []],
    ['the end, with no exits', {}, {}, ['__terminal__']],
    ['or with no transition that holds', { transitions: [{ to: 'x', condition: is('p') }] }, {}, ['__terminal__']],
    [
      'decisions before transitions',
      decide(branch('x', { condition: is('p') }), branch('y', { isDefault: true })),
      {},
      ['y'],
    ],
    [
      'a branch with no target passes on',
      decide(branch(undefined, { condition: is('p') }), branch('y', { isDefault: true })),
      { p: true },
      ['z'],
    ],
    [
      'or lets the agent pass on',
      decide(branch(), branch('x', { condition: is('p') }), branch('y')),
      { p: true },
      ['x', 'z'],
    ],
    ['choices alone do not', decide(branch('x'), branch('y')), {}, ['x', 'y']],
  ])('%s', (_, a, bag, expected) => {
    const graph = { a: Object.fromEntries((a as { exits?: typeof exits }).exits?.map(({ id }) => [id, id]) ?? []) };
    const workflow = load({ graph }, { a, x: { transitions: [{ to: 'y' }] }, y: {}, z: {} });
    const ways = openWays(workflow, workflow.activities.get('a'), { bag, answers: [], skipped: [] });
    expect([...new Set(ways.map(({ to }) => to))]).toEqual(expected);
  });

  test('a borrower with no graph takes each exit to the activity of its name', () => {
    const lent = { 'lib/activities/1-a.yaml': { id: 'a', version, name: 'a', exits: [{ id: 'z' }] } };
    expect(load({ activities: ['lib/1-a.yaml'] }, { z: {} }, {}, lent).activities.get('a').exits).toMatchObject([
      { to: 'z' },
    ]);
  });
});

describe('a run that an answer ended', () => {
  const a = {
    steps: [asks({ exit: 'out' })],
    exits: [{ id: 'done', isDefault: true }, { id: 'out' }],
  };
  const end = '__terminal__';
  test.each<[string, boolean, string, string, string?]>([
    ['was stopped if work and another end lay ahead', true, 'b', end],
    ['also past a rework that leads on', true, 'b', 'c'],
    ['was not if the default ends it too', false, end, end],
    ['nor if the only other way is to do it again', false, 'a', end],
    ['or to rework it and be asked again', false, 'b', 'a'],
    ['or back through work that is done', false, 'first', end],
    ['nor if the answer took the default', false, 'b', end, 'done'],
  ])('%s', (_, expected, fromA, fromB, exit = 'out') => {
    const graph = { first: { done: end }, a: { done: fromA, out: end }, b: { done: fromB } };
    const workflow = load({ graph }, { first: done, a, b: done, c: {} });
    const visit = { activity: 'a', answers: [{ checkpoint: 'c', effect: { exit } }] };
    expect(wasStopped(workflow, { ended: true, path: ['first', 'a'], visit })).toBe(expected);
    expect(wasStopped(workflow, { ended: false, path: ['first', 'a'], visit })).toBe(false);
  });
});

describe('a routine', () => {
  const use = (routine: string, more = {}) => ({ kind: 'routine', id: routine, routine, ...more });
  const count = { 'w/techniques/count.md': technique('## Inputs\n### the_folder\n## Outputs\n### the_total\n') };
  const routines = {
    inner: {
      inputs: [{ id: 'the_folder' }, { id: 'the_tool', kind: 'technique' }, { id: 'the_mode', default: 'quick' }],
      outputs: [
        { id: 'the_total', type: 'number' },
        { id: 'the_note', type: 'string', optional: true },
      ],
      steps: [
        {
          ...{ kind: 'loop', id: 'again', loopType: 'while', when: "the_mode == 'quick' || the_folder == the_mode" },
          continueWhile: { type: 'and', conditions: [is('the_mode', 'quick'), is('the_total', 0)] },
          steps: [{ kind: 'technique', id: 'go', technique: 'the_tool', condition: is('the_mode', 'slow') }],
        },
        { ...asks({ setVariable: { the_note: '{the_total}' } }), message: '{the_mode}: {the_folder.name}' },
      ],
    },
    outer: {
      inputs: [{ id: 'the_folder' }],
      internals: [{ id: 'so_far' }],
      steps: [use('inner', { with: { the_tool: 'count' }, outputs: { the_total: 'so_far' } })],
    },
  };

  test('is spliced in with its names replaced, through another routine too', () => {
    const steps = [use('outer', { with: { the_folder: '{plan.root}' }, when: 'is_on' }), use('outer', { id: 'twin' })];
    const activity = load({}, { a: { steps } }, routines, count).activities.get('a');
    const [loop, go, , , twin] = activity.allSteps;
    expect(loop).toMatchObject({ id: 'outer.inner.again', when: '(is_on) && (true || plan.root == "the_mode")' });
    expect(spell(loop.continues)).toBe('a_outer_so_far == 0');
    expect(go).toMatchObject({
      ...{ id: 'outer.inner.again.go', gate: { value: false }, site: { file: 'w/routines/inner.yaml' } },
      binding: { name: 'count', inputs: { the_folder: 'plan.root' }, outputs: { the_total: 'a_outer_so_far' } },
    });
    expect(checkpointsOf(activity)[0]).toMatchObject({
      ...{ when: 'is_on', message: 'quick: {plan.root.name}' },
      options: [{ effect: { setVariable: { a_outer_inner_the_note: '{a_outer_so_far}' } } }],
    });
    expect([twin.binding.inputs, twin.writes]).toEqual([undefined, ['a_twin_so_far']]);
  });

  test("may have a when that only a person's answer in it closes", () => {
    const sign = { ...asks({ setVariable: { is_done: true } }), answeredBy: 'person' };
    const signOff = { outputs: [{ id: 'is_done', type: 'boolean' }], steps: [{ kind: 'action', id: 'show' }, sign] };
    const step = use('sign', { when: '!is_signed', outputs: { is_done: 'is_signed' } });
    expect(load({}, { a: { steps: [step] } }, { sign: signOff }).dropped).toEqual([]);
  });

  const doubling = Array.from({ length: 40 }, (_, at) => [
    `r${at}`,
    { inputs: [{ id: 'a' }], steps: [use(`r${at + 1}`, { id: 'x', with: { a: '{a}{a}' } })] },
  ]);
  test.each<[string, object, object?]>([
    ['there is no routine gone', use('gone')],
    ['has no input the_colour; it has the_folder', use('outer', { with: { the_colour: 1 } })],
    ['has no output the_sum', use('outer', { outputs: { the_sum: 'a_b' } })],
    ['the output the_total of routine inner is not bound', use('inner', { with: { the_tool: 'count' } })],
    ['needs the name of a technique', use('inner', { with: { the_tool: '{a_b}' } })],
    ['in a cycle: one, two, one', use('one'), { one: { steps: [use('two')] }, two: { steps: [use('one')] } }],
    [
      'its when reads what fix.mend writes, which could skip fix.c',
      use('fix', { when: '!is_fixed', outputs: { is_done: 'is_fixed' } }),
      {
        fix: {
          outputs: [{ id: 'is_done', type: 'boolean' }],
          steps: [
            { kind: 'action', id: 'mend', actions: [{ action: 'set', target: 'is_done' }] },
            { ...asks(), answeredBy: 'person' },
          ],
        },
      },
    ],
    ['over 500000 characters', use('r0', { with: { a: 'ha' } }), Object.fromEntries(doubling)],
  ])('does not load if %s', (problem, step, more = {}) => {
    const { dropped } = load({}, { a: { steps: [step] } }, { ...routines, ...more });
    expect(dropped).toMatchObject([{ detail: expect.stringContaining(problem) }]);
  });
});

test('workflows and libraries are found in nested folders, by name or by path', () => {
  const head = (id: string) => ({ id, title: id, version });
  const steps = ['git::pull', 'tools::git::pull', 'old::notes::write'].map((name, at) => ({
    kind: 'technique',
    id: `s${at}`,
    technique: name,
  }));
  const library = libraryOf({
    'corpus/team/web/ship/workflow.yaml': head('ship'),
    'corpus/team/web/ship/activities/1-a.yaml': { id: 'a', version, name: 'a', steps },
    'corpus/team/web/ship/samples/inner/workflow.yaml': head('inner'),
    'corpus/team/web/ship/techniques/t.md': technique(
      '## Protocol\n[a](../../../../tools/git/resources/r.md) [b](/git/resources/r.md)',
    ),
    'corpus/tools/git/techniques/pull.md': technique(),
    'corpus/old/notes/techniques/write.md': technique(),
    'corpus/new/notes/techniques/write.md': technique(),
    'tests/broken/workflow.yaml': '',
  });
  expect(library.ids).toEqual(['ship']);
  const { allSteps, site } = library.workflow('ship').activities.get('a');
  expect(allSteps.map((step) => library.layout.realPath(step.technique.file))).toEqual([
    ...Array(2).fill('corpus/tools/git/techniques/pull.md'),
    'corpus/old/notes/techniques/write.md',
  ]);
  expect(library.layout.realPath(site.file)).toBe('corpus/team/web/ship/activities/1-a.yaml');
  expect(library.techniques.find('notes::write', 'ship')).toBeUndefined();
  expect(library.techniques.find('t', 'ship').protocol).toEqual([{ steps: ['[a](git/r) [b](git/r)'] }]);
});
