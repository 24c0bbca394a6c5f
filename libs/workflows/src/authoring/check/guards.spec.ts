import { describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import {
  PRESS,
  activity,
  checkpoint,
  is,
  option,
  technique,
  use,
  workflow,
} from '../../../../../test/e2e/workflows/press.js';
import { DONE, SURVEY } from '../../../../../test/e2e/workflows/survey.js';
import { folder } from '../../../../../test/support/folders.js';
import { check } from './check.js';
import { GUARDS, HOUSE_STYLE } from './guards.js';

const go = (sections: string) => ({ 'demo/techniques/go.md': technique('Go.', sections) });
const first = (fields: object) => ({ 'demo/activities/1-a.yaml': activity('a', fields) });
const demo = (files: object) => ({ 'demo/workflow.yaml': workflow('demo'), ...first({}), ...files });
const found = async (files: object, only?: string[]) =>
  (await check({ root: folder(demo(files)), only })).findings.map(
    ({ check, site, detail }) => `${check} ${site} ${detail}`,
  );

describe('each guard', () => {
  const set = (target, value) => ({ kind: 'action', id: 's', actions: [{ action: 'set', target, value }] });
  const withSteps = (steps: object[], head = {}, more = {}, fields = {}) => ({
    'demo/workflow.yaml': workflow('demo', {
      variables: [{ name: 'is_on', type: 'boolean', defaultValue: false }],
      ...head,
    }),
    'demo/activities/1-a.yaml': activity('a', { steps, ...fields }),
    'demo/techniques/go.md': technique('Go.', '## Inputs\n### some_text\n(optional) Text.\n'),
    ...more,
  });
  const asks = { message: 'c?', options: [option('o')] };
  const says = (message) => ({ kind: 'action', id: 'say', actions: [{ action: 'message', message }] });
  const writes = (fields = {}) => ({
    variables: { writes: [{ name: 'a_b', type: 'string', ...fields }] },
    steps: [set('a_b', 'x')],
  });
  const reads = (path = 'a_b') => ({ variables: { reads: [path.split('.')[0]] }, steps: [says(`{${path}}`)] });
  const either = (when?: string) => ({
    exits: [
      { id: 'on', when },
      { id: 'done', isDefault: true },
    ],
  });
  const graphed = (graph: object, activities: Record<string, object>) => ({
    'demo/workflow.yaml': workflow('demo', { initialActivity: 'a', graph }),
    ...Object.fromEntries(
      Object.entries(activities).map(([id, fields]) => [`demo/activities/1-${id}.yaml`, activity(id, fields)]),
    ),
  });
  const fanned = (meeting: object) =>
    graphed(
      { a: { done: ['b', 'c'] }, b: { done: 'd' }, c: { done: 'd' } },
      { a: DONE, b: { ...writes(), steps: [set('a_b', 'x'), says('{a_b}')], ...DONE }, c: DONE, d: meeting },
    );
  const CASES = [
    [
      'workflow-yaml',
      /workflow.yaml:4 grpah is not a known key/,
      { 'demo/workflow.yaml': workflow('demo', { grpah: {} }) },
    ],
    [
      'workflow-yaml',
      /graph.b has no effect/,
      withSteps(
        [],
        { activities: ['lib/2-b.yaml'], graph: { b: { done: 'a' } } },
        { 'lib/activities/2-b.yaml': activity('b') },
      ),
    ],
    ['workflow-yaml', /rules.worker is not a known key/, withSteps([], { rules: { worker: [] } })],
    ['workflow-yaml', /workflow.yaml:3 version: use three numbers/, withSteps([], { version: '1' })],
    ['workflow-yaml', /no activity nowhere/, withSteps([], { initialActivity: 'nowhere' })],
    ['workflow-yaml', /no activity has a checkpoint typo/, withSteps([], { personCheckpoints: ['typo'] })],
    [
      'activities',
      /1-a.yaml:6 two steps/,
      withSteps(
        [use('go')],
        {},
        {
          'demo/activities/1-a.yaml':
            'id: a\nversion: 1.0.0\nname: A\nsteps:\n- {kind: action, id: x}\n- {kind: action, id: x}\n',
        },
      ),
    ],
    ['activities', /2-b.yaml:2 /, withSteps([], {}, { 'demo/activities/2-b.yaml': 'id: b\nid: c\n' })],
    [
      'activities',
      /nested more than 64/,
      withSteps([], {}, { 'demo/activities/2-b.yaml': 'steps: &s [{steps: *s}]\n' }),
    ],
    ['activities', /effect.exitt is not a known key/, withSteps([checkpoint('c', [option('o', { exitt: 'x' })])])],
    [
      'activities',
      /deep\/demo\/routines\/r.yaml:1 steps: required/,
      { 'deep/demo/workflow.yaml': workflow('demo'), 'deep/demo/routines/r.yaml': activity('r') },
    ],
    ['activities', /worktree has no effect/, withSteps([], {}, {}, { worktree: true })],
    ['activities', /its name says b/, withSteps([], {}, { 'demo/activities/2-b.yaml': activity('c') })],
    ['activities', /no activity gone/, withSteps([], {}, {}, { transitions: [{ to: 'gone' }] })],
    [
      'activities',
      /gate of c does not parse/,
      withSteps([checkpoint('c', [option('o')], { answeredBy: 'person', when: 'is_on =' })]),
    ],
    ['refs', /1-a.yaml:5 there is no technique nowhere/, withSteps([use('nowhere')])],
    ['refs', /go.md:8 x_y: the audience is/, withSteps([], {}, go('## Outputs\n### x_y\n#### audience\ncats\n'))],
    ['fragments', /no such fragment/, withSteps([{ kind: 'checkpoint', id: 'c', ref: 'gone' }])],
    [
      'fragments',
      /may not have its own message/,
      withSteps([{ kind: 'checkpoint', id: 'c', ref: 'f', message: 'x' }], { fragments: { checkpoints: { f: asks } } }),
    ],
    ['fragments', /nothing uses the fragment f/, withSteps([], { fragments: { rules: { f: 'x' } } })],
    [
      'fragments',
      /repeats the fragment/,
      withSteps([{ kind: 'checkpoint', id: 'd', ref: 'f' }, checkpoint('c', asks.options)], {
        fragments: { checkpoints: { f: asks } },
      }),
    ],
    ['when-expression', /does not parse/, withSteps([use('go', { when: 'is_on ==' })])],
    [
      'when-expression',
      /the exit on does not parse/,
      graphed({ a: { on: 'a', done: '__terminal__' } }, { a: either('&&') }),
    ],
    ['when-expression', /mixes/, withSteps([use('go', { when: 'is_on && is_on || is_on' })])],
    [
      'resource-anchors',
      /go.md:8 .* no heading for #b/,
      withSteps([], {}, { ...go('## Protocol\n[x](../resources/r.md#b)'), 'demo/resources/r.md': '# A' }),
    ],
    ['resource-anchors', /no resource/, withSteps([], {}, go('## Protocol\n[x](../resources/r.md)'))],
    [
      'resource-anchors',
      /r.md:2 this code fence is never closed/,
      withSteps([], {}, { 'demo/resources/r.md': '# A\n````md\n```\n## B\n' }),
    ],
    ['variable-model', /always exists/, withSteps([use('go', { condition: is('is_on', undefined, 'exists') })])],
    ['variable-model', /never equals "yes"/, withSteps([use('go', { when: 'is_on == yes' })])],
    [
      'variable-model',
      /does not declare/,
      withSteps([checkpoint('c', [option('o', { setVariable: { is_off: true } })])]),
    ],
    [
      'variable-model',
      /no session_evidence.tests_pass;/,
      withSteps([use('go', { when: 'session_evidence.tests_pass' })]),
    ],
    [
      'variable-model',
      /sets a_b to "x", which is not among/,
      graphed({ a: { done: 'b' } }, { a: { ...writes({ values: ['y'] }), ...DONE }, b: reads() }),
    ],
    [
      'activity-variables',
      /undeclared-use: b reads a_b/,
      graphed({ a: { done: 'b' } }, { a: { ...writes(), ...DONE }, b: { steps: reads().steps } }),
    ],
    [
      'activity-variables',
      /unused-declaration: b has a_b in variables.reads/,
      graphed({ a: { done: 'b' } }, { a: { ...writes(), ...DONE }, b: { ...reads(), steps: [] } }),
    ],
    ['activity-variables', /unread-write: a writes a_b/, graphed({}, { a: writes() })],
    ['activity-variables', /unwritten-read: d reads a_b/, fanned(reads())],
    [
      'activity-variables',
      /unwritten-read: d reads b_outputs.a_b; a branch's results are at/,
      fanned(reads('b_outputs.a_b')),
    ],
    ['activity-variables', /unwritten-read: .* b does not write c_d/, fanned(reads('b_outputs.0.result.c_d'))],
    [
      'activity-variables',
      /unreachable-read: c reads a_b on a path/,
      graphed(
        { a: { on: 'b', done: 'c' }, b: { done: 'c' } },
        { a: either(), b: { ...writes(), ...DONE }, c: reads() },
      ),
    ],
    [
      'activity-variables',
      /unreachable-read: b chooses its exit by a_b on a cycle/,
      graphed(
        { a: { done: 'b' }, b: { on: 'b', done: '__terminal__' } },
        { a: { ...writes(), ...DONE }, b: { ...reads(), ...either('a_b') } },
      ),
    ],
    ['binding-fidelity', /binds other_text/, withSteps([use({ name: 'go', inputs: { other_text: 1 } })])],
    ['binding-fidelity', /reads is_off/, withSteps([use('go', { when: 'is_off' })])],
    [
      'binding-fidelity',
      /needs the input some_text/,
      withSteps([use('go')], {}, go('## Inputs\n### some_text\nText.\n')),
    ],
    [
      'binding-fidelity',
      /names the output some_text/,
      withSteps([use('go')], {}, go('## Outputs\n### some_text\nText.\n')),
    ],
    [
      'decision-order',
      /later checkpoint c/,
      withSteps([use('go', { when: 'is_on' }), checkpoint('c', [option('o', { setVariable: { is_on: true } })])]),
    ],
    ['set-action-values', /write "{is_on}"/, withSteps([set('was_on', 'is_on')])],
    [
      'self-provisioned-input',
      /reads a_b/,
      withSteps([use({ name: 'go', inputs: { some_text: '{a_b}' } }, { actions: set('a_b', 1).actions })]),
    ],
    ['self-composed-set', /out of itself/, withSteps([set('a_b', '{a_b}/x')])],
    ['activity-technique-overlap', /also the technique/, withSteps([use('go')], {}, {}, { techniques: ['go'] })],
    [
      'inherited-inputs',
      /already inherited/,
      withSteps(
        [],
        {},
        {
          ...go('## Inputs\n### a_b\nX.\n'),
          'demo/techniques/TECHNIQUE.md': technique('All.', '## Inputs\n### a_b\nX.\n'),
        },
      ),
    ],
    [
      'review-mode-gating',
      /checkpoint c, whose default o has an effect/,
      withSteps([checkpoint('c', [option('o', { setVariable: { is_review_mode: false } })], { defaultOption: 'o' })], {
        variables: [{ name: 'is_review_mode', type: 'boolean' }],
      }),
    ],
  ];

  test.each(CASES)('%s finds %s, and no other guard objects', async (guard, detail, files) => {
    const { findings } = await check({ root: folder(files) });
    expect(findings.map((finding) => `${finding.check} ${finding.site} ${finding.detail}`)).toEqual([
      expect.stringMatching(new RegExp(`^${guard} .*${detail.source}`)),
    ]);
  });

  test('every guard has a case, and sound definitions have no findings', async () => {
    expect([...new Set(CASES.map(([guard]) => guard))]).toEqual(
      Object.keys(GUARDS).filter((name) => !HOUSE_STYLE[name]),
    );
    for (const root of [folder(PRESS), 'workflows']) expect((await check({ root })).findings).toEqual([]);
  });

  test('a contract may list an optional input among its reads, or leave it out', async () => {
    const files = go('## Inputs\n### a_b\n(optional) Text.\n');
    for (const variables of [{ reads: ['a_b'] }, {}]) {
      const graph = graphed(
        { a: { done: 'b' } },
        { a: { ...writes(), ...DONE }, b: { variables, steps: [use('go')] } },
      );
      expect(await found({ ...files, ...graph })).toEqual([]);
    }
  });

  test('a meeting point that can be reached past its fan is all that is wrong with the survey', async () => {
    expect((await check({ root: folder(SURVEY) })).findings.map(({ site, detail }) => `${site} ${detail}`)).toEqual(
      ['lint', 'probe'].map((id) =>
        expect.stringMatching(`^field/survey/activities/4-report.yaml:1 unreachable-read: .* ${id}_outputs`),
      ),
    );
  });
});

describe('house style', () => {
  const artifact = (name: string, audience = '#### audience\nhuman\n') =>
    go(`## Outputs\n### the_plan\n#### artifact\n\`${name}\`\n${audience}`);
  const guide = (name: string) => ({ 'demo/resources/guide.md': `# For ${name}\n## Template\n` });
  const mapped = (row: string) => ({ 'demo/resources/README.md': `## Planning artifact to guide map\n${row}\n` });
  const lead = { 'demo/resources/r.md': `# R\n${'A rule. '.repeat(13)}\n## B\n` };
  const set = (description: string) => ({
    kind: 'action',
    id: 's',
    actions: [{ action: 'set', target: 'a_b', description }],
  });
  const CASES = [
    ['identifier-qualification', /go.md:8 status is a single word/, go('## Inputs\n### status\n')],
    ['technique-template', /go.md:7 remove the title/, go('# Go\n')],
    ['technique-template', /"## Notes" is none of/, go('## Notes\n')],
    ['technique-template', /go.md:8 "## Rules" comes twice/, go('## Rules\n## Rules\n')],
    ['technique-template', /"## Outputs" belongs before "## Protocol"/, go('## Protocol\n## Outputs\n')],
    ['technique-template', /id page-count in snake_case/, go('## Inputs\n### page-count\n')],
    ['technique-template', /rule name Be_kind in kebab-case/, go('## Rules\n### Be_kind\n')],
    ['technique-template', /go.md:8 write the local {\$pageCount}/, go('## Protocol\nKeep `{$pageCount}`.\n')],
    [
      'technique-template',
      /go.md:2 .*"name"/,
      { 'demo/techniques/go.md': technique('Go.').replace('\n', '\nname: go\n') },
    ],
    ['description-hygiene', /description of a reads as a procedure/, first({ description: '1. Read.\n2. Write.' })],
    [
      'description-hygiene',
      /description of a_b/,
      first({ steps: [set(`Start it, then wait ${'and so on '.repeat(7)}`)] }),
    ],
    ['audience', /needs an audience/, { ...artifact('plan.md', ''), ...guide('plan.md') }],
    ['audience', /should be a .json/, { ...artifact('plan.md', '#### audience\nagent\n'), ...guide('plan.md') }],
    [
      'artifact-guides',
      /no resource is the guide to plan.md/,
      { ...artifact('plan.md'), ...mapped('| `old-plan.md` | here |') },
    ],
    [
      'artifact-guides',
      /no resource is/,
      { ...artifact('plan.md'), 'demo/resources/r.md': '## Template\nSee plan.md.' },
    ],
    [
      'artifact-guides',
      /gives gone.md as the guide/,
      { ...artifact('plan.md'), ...mapped('| `plan.md` | [it](gone.md#a) |') },
    ],
    ['section-framing', /r.md:1 links to its sections/, { ...lead, ...go('## Protocol\n[b](../resources/r.md#b)') }],
    ['checkpoint-entry', /a opens with checkpoint c/, first({ steps: [checkpoint('c', [option('o')])] })],
  ];

  test.each(CASES)('%s finds %s, only when it is switched on', async (guard, detail, files) => {
    const finding = [expect.stringMatching(new RegExp(`^${guard} .*${detail.source}`))];
    expect(await found(files)).toEqual([]);
    expect(await found({ ...files, 'check.json': '{"enable": ["house-style"]}' })).toEqual(finding);
    expect(await found(files, [guard])).toEqual(finding);
  });

  test('every guard has a case, and definitions in the style have no findings', async () => {
    expect([...new Set(CASES.map(([guard]) => guard))]).toEqual(Object.keys(HOUSE_STYLE));
    for (const files of [
      go(
        '## Inputs\n### tasks\n### url\n### cloudId\n## Protocol\n```\n# {$Any}\n```\n## Rules\n### commit.is-signed\n',
      ),
      { ...artifact('plan.md'), ...guide('a'), ...mapped('| `log.md`, `plan.md` | [it](guide.md#template) |') },
      { ...lead, ...go('## Protocol\n[all](../resources/r.md)') },
      first({ description: 'The plan, agreed.', steps: [set('Then wait.'), checkpoint('c', [option('o')])] }),
    ])
      expect(await found(files, ['house-style'])).toEqual([]);
  });

  test('a slip in check.json is refused', async () => {
    await expect(found({ 'check.json': '{"enable": ["audiense"]}' })).rejects.toThrow(/no guard "audiense"/);
    await expect(found({ 'check.json': '{"enabled": []}' })).rejects.toThrow(/enabled/);
  });
});

describe('review-mode-gating', () => {
  const inReview = is('is_review_mode', true);
  const toB = { transitions: [{ to: 'b', isDefault: true }] };
  test.each([
    ['by the default way', toB, {}, 1],
    ['by an answer', { steps: [checkpoint('way', [option('on', { transitionTo: 'b' })])] }, {}, 1],
    [
      'past a way that may be shut',
      { transitions: [{ to: 'a', condition: is('is_on', true) }, ...toB.transitions] },
      {},
      1,
    ],
    ['past a way that a review takes', { transitions: [...toB.transitions, { to: 'a', condition: inReview }] }, {}, 0],
    [
      'by a way that a review never takes',
      { transitions: [{ to: 'b', condition: is('is_review_mode', false) }] },
      {},
      0,
    ],
    ['with a gate on the mode', toB, { when: 'is_on || is_review_mode' }, 0],
    ['with a default that has no effect', toB, { defaultOption: 'skip' }, 0],
  ])('a checkpoint %s', async (_, ofFirst, fields, count) => {
    const options = [option('publish', { setVariable: { is_on: true } }), option('skip')];
    const files = {
      'demo/workflow.yaml': workflow('demo', {
        initialActivity: 'a',
        variables: [{ name: 'is_review_mode', type: 'boolean' }],
      }),
      ...first(ofFirst),
      'demo/activities/2-b.yaml': activity('b', {
        steps: [checkpoint('c', options, { defaultOption: 'publish', ...fields })],
      }),
    };
    expect(await found(files, ['review-mode-gating'])).toHaveLength(count);
  });
});

describe('binding-fidelity', () => {
  const gives = go('## Outputs\n### page_count\n');
  const reads = (home: string, text: string) => ({ [`${home}/techniques/tell.md`]: technique(text) });
  const needs = go('## Inputs\n### page_count\n');
  test.each([
    ['an output read in prose', { ...gives, ...reads('demo', 'Say `{page_count}`.') }, []],
    ['one that is only mentioned', { ...gives, ...reads('demo', 'Say page_count.') }, [/reads the output page_count/]],
    [
      'one that an unrelated workflow reads',
      { ...gives, ...reads('other', 'Say {page_count}.') },
      [/reads the output/],
    ],
    ['a read of nothing', reads('demo', 'Say {page.count}.'), [/tell.md:6 the text reads {page.count}/]],
    ['a local, notation and a template', reads('demo', 'Keep {$a_b}, say {a_b} as {key}.\n```\n{c_d}\n```'), []],
    [
      'a comment',
      { 'demo/workflow.yaml': `# {a_b}\n${workflow('demo')}description: |\n  # {c_d}\n` },
      [/yaml:6 .*{c_d}/],
    ],
    [
      'an input that another step binds',
      { ...needs, ...first({ steps: [use('go'), use({ name: 'go', inputs: { page_count: 1 } }, { id: 'again' })] }) },
      [],
    ],
    [
      'an activity kept for borrowing',
      { ...needs, 'demo/activities/spare/1-b.yaml': activity('b', { steps: [use('go')] }) },
      [/1-b.yaml:5 go needs/],
    ],
  ])('%s', async (_, files, details) => {
    expect(await found(files)).toEqual(details.map((detail) => expect.stringMatching(detail)));
  });
});

test("the format page's examples are one workflow, with no findings", async () => {
  const page = readFileSync('docs/workflow-format.md', 'utf8');
  const examples = [...page.matchAll(/^`(\S+)`:\n\n```\w+\n([^]*?)^```$/gm)].map(([, file, text]) => [file, text]);
  expect(examples).toHaveLength(page.match(/^```\w/gm).length);
  expect(await check({ root: folder(Object.fromEntries(examples)) })).toMatchObject({
    workflows: ['release'],
    findings: [],
  });
});
