import { loadAuthoring } from '@farhand/workflows';
import { describe, expect, test } from '@jest/globals';
import { join } from 'node:path';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { runFarhand } from '../../support/processes.js';
import { PRESS, activity, checkpoint, is, option, technique, use, workflow } from './press.js';
import { DONE, SURVEY } from './survey.js';

const { check, GUARDS, HOUSE_STYLE } = await loadAuthoring();

async function farhand(...args: string[]) {
  const { code, stdout } = await runFarhand(['workflow', ...args, '--json']);
  return { code, ...JSON.parse(stdout || '{}') };
}

describe('check', () => {
  const set = (target, value) => ({ kind: 'action', id: 's', actions: [{ action: 'set', target, value }] });
  const demo = (steps: object[], head = {}, more = {}, fields = {}) => ({
    'demo/workflow.yaml': workflow('demo', {
      variables: [{ name: 'is_on', type: 'boolean', defaultValue: false }],
      ...head,
    }),
    'demo/activities/1-a.yaml': activity('a', { steps, ...fields }),
    'demo/techniques/go.md': technique('Go.', '## Inputs\n### some_text\n(optional) Text.\n'),
    ...more,
  });
  const go = (sections: string) => ({ 'demo/techniques/go.md': technique('Go.', sections) });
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
      demo([], { activities: ['lib/2-b.yaml'], graph: { b: { done: 'a' } } }, { 'lib/activities/2-b.yaml': activity('b') }),
    ],
    ['workflow-yaml', /rules.worker is not a known key/, demo([], { rules: { worker: [] } })],
    ['workflow-yaml', /workflow.yaml:3 version: use three numbers/, demo([], { version: '1' })],
    ['workflow-yaml', /no activity nowhere/, demo([], { initialActivity: 'nowhere' })],
    ['workflow-yaml', /no activity has a checkpoint typo/, demo([], { personCheckpoints: ['typo'] })],
    [
      'activities',
      /1-a.yaml:6 two steps/,
      demo(
        [use('go')],
        {},
        {
          'demo/activities/1-a.yaml':
            'id: a\nversion: 1.0.0\nname: A\nsteps:\n- {kind: action, id: x}\n- {kind: action, id: x}\n',
        },
      ),
    ],
    ['activities', /2-b.yaml:2 /, demo([], {}, { 'demo/activities/2-b.yaml': 'id: b\nid: c\n' })],
    ['activities', /nested more than 64/, demo([], {}, { 'demo/activities/2-b.yaml': 'steps: &s [{steps: *s}]\n' })],
    ['activities', /effect.exitt is not a known key/, demo([checkpoint('c', [option('o', { exitt: 'x' })])])],
    [
      'activities',
      /deep\/demo\/routines\/r.yaml:1 steps: required/,
      { 'deep/demo/workflow.yaml': workflow('demo'), 'deep/demo/routines/r.yaml': activity('r') },
    ],
    ['activities', /its name says b/, demo([], {}, { 'demo/activities/2-b.yaml': activity('c') })],
    ['activities', /no activity gone/, demo([], {}, {}, { transitions: [{ to: 'gone' }] })],
    [
      'activities',
      /gate of c does not parse/,
      demo([checkpoint('c', [option('o')], { answeredBy: 'person', when: 'is_on =' })]),
    ],
    ['refs', /1-a.yaml:5 there is no technique nowhere/, demo([use('nowhere')])],
    ['refs', /go.md:8 x_y: the audience is/, demo([], {}, go('## Outputs\n### x_y\n#### audience\ncats\n'))],
    ['fragments', /no such fragment/, demo([{ kind: 'checkpoint', id: 'c', ref: 'gone' }])],
    [
      'fragments',
      /may not have its own message/,
      demo([{ kind: 'checkpoint', id: 'c', ref: 'f', message: 'x' }], { fragments: { checkpoints: { f: asks } } }),
    ],
    ['fragments', /nothing uses the fragment f/, demo([], { fragments: { rules: { f: 'x' } } })],
    [
      'fragments',
      /repeats the fragment/,
      demo([{ kind: 'checkpoint', id: 'd', ref: 'f' }, checkpoint('c', asks.options)], {
        fragments: { checkpoints: { f: asks } },
      }),
    ],
    ['when-expression', /does not parse/, demo([use('go', { when: 'is_on ==' })])],
    [
      'when-expression',
      /the exit on does not parse/,
      graphed({ a: { on: 'a', done: '__terminal__' } }, { a: either('&&') }),
    ],
    ['when-expression', /mixes/, demo([use('go', { when: 'is_on && is_on || is_on' })])],
    [
      'resource-anchors',
      /go.md:8 .* no heading for #b/,
      demo([], {}, { ...go('## Protocol\n[x](../resources/r.md#b)'), 'demo/resources/r.md': '# A' }),
    ],
    ['resource-anchors', /no resource/, demo([], {}, go('## Protocol\n[x](../resources/r.md)'))],
    [
      'resource-anchors',
      /r.md:2 this code fence is never closed/,
      demo([], {}, { 'demo/resources/r.md': '# A\n````md\n```\n## B\n' }),
    ],
    ['variable-model', /always exists/, demo([use('go', { condition: is('is_on', undefined, 'exists') })])],
    ['variable-model', /never equals "yes"/, demo([use('go', { when: 'is_on == yes' })])],
    ['variable-model', /does not declare/, demo([checkpoint('c', [option('o', { setVariable: { is_off: true } })])])],
    ['variable-model', /no session_evidence.tests_pass;/, demo([use('go', { when: 'session_evidence.tests_pass' })])],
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
    ['binding-fidelity', /binds other_text/, demo([use({ name: 'go', inputs: { other_text: 1 } })])],
    ['binding-fidelity', /reads is_off/, demo([use('go', { when: 'is_off' })])],
    ['binding-fidelity', /needs the input some_text/, demo([use('go')], {}, go('## Inputs\n### some_text\nText.\n'))],
    ['binding-fidelity', /names the output some_text/, demo([use('go')], {}, go('## Outputs\n### some_text\nText.\n'))],
    [
      'decision-order',
      /later checkpoint c/,
      demo([use('go', { when: 'is_on' }), checkpoint('c', [option('o', { setVariable: { is_on: true } })])]),
    ],
    ['set-action-values', /write "{is_on}"/, demo([set('was_on', 'is_on')])],
    [
      'self-provisioned-input',
      /reads a_b/,
      demo([use({ name: 'go', inputs: { some_text: '{a_b}' } }, { actions: set('a_b', 1).actions })]),
    ],
    ['self-composed-set', /out of itself/, demo([set('a_b', '{a_b}/x')])],
    ['activity-technique-overlap', /also the technique/, demo([use('go')], {}, {}, { techniques: ['go'] })],
    [
      'inherited-inputs',
      /already inherited/,
      demo(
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
      demo([checkpoint('c', [option('o', { setVariable: { is_review_mode: false } })], { defaultOption: 'o' })], {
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

  test('a meeting point that can be reached past its fan is all that is wrong with the survey', async () => {
    expect((await check({ root: folder(SURVEY) })).findings.map(({ site, detail }) => `${site} ${detail}`)).toEqual(
      ['lint', 'probe'].map((id) =>
        expect.stringMatching(`^field/survey/activities/4-report.yaml:1 unreachable-read: .* ${id}_outputs`),
      ),
    );
  });

  test('exits with 0, 1 or 2', async () => {
    const broken = folder(demo([use('nowhere')]));
    const calls = [
      [broken, '--only', 'fragments,activities'],
      [broken],
      [folder()],
      [broken, '--only', 'typo'],
      [broken, '--typo'],
    ];
    const results = await Promise.all(calls.map((args) => farhand('check', '--root', ...args)));
    expect(results.map(({ code }) => code)).toEqual([0, 1, 2, 2, 2]);
  });

  test('--base reports what was added and fixed, and not what only moved', async () => {
    const inFolder = (files) =>
      Object.fromEntries(Object.entries(files).map(([name, text]) => [`flows/${name}`, text]));
    const dir = repository(inFolder(demo([use('stays'), use('mended')])));
    writeFiles(dir, inFolder(demo([use('go'), use('added'), use('stays')])));
    const root = join(dir, 'flows');
    expect(await check({ root, base: 'main' })).toMatchObject({
      clean: false,
      findings: [{ detail: 'there is no technique added' }],
      fixed: [{ detail: 'there is no technique mended' }],
    });
    await expect(check({ root, base: '--all' })).rejects.toThrow(/Cannot compare/);
  });

  test('the ledger hides, counts or fails a finding, and its stale entries are reported', async () => {
    const entry = (name, verdict) => ({
      check: 'refs',
      site: 'demo/activities/1-a.yaml:99',
      detail: `there is no technique ${name}`,
      verdict,
      rationale: 'why',
    });
    const entries = [
      entry('a', 'harmless'),
      entry('b', 'fix-later'),
      entry('c', 'live-bug'),
      entry('gone', 'harmless'),
    ];
    const root = folder({
      ...demo(['a', 'b', 'c', 'd'].map((name) => use(name))),
      'triage.json': JSON.stringify({ rationales: { why: 'Because.' }, entries }),
    });
    expect(await check({ root })).toMatchObject({
      ...{ harmless: 1, fix_later: 1, stale: [{ detail: 'there is no technique gone' }] },
      findings: [{ verdict: 'live-bug', rationale: 'Because.' }, { detail: 'there is no technique d' }],
    });
    expect((await check({ root, only: ['fragments'] })).clean).toBe(true);
  });
});

describe('walk', () => {
  test('completes in either mode, and --gate exits with 3 once it has grown', async () => {
    const root = folder(PRESS);
    const walk = (...flags) => farhand('walk', 'press', '--root', root, ...flags);
    const [fresh, one, ungated] = await Promise.all([
      walk('--mode', 'fresh', '--save-baseline', '--redispatch'),
      walk('--choose', 'accept=stop'),
      walk('--gate', 'none.json'),
    ]);
    expect(fresh).toMatchObject({
      code: 0,
      completed: true,
      activities: ['draft', 'proof', 'print', 'complete'],
      contexts: 3,
    });
    expect(fresh.by_tool).toMatchObject({ get_technique: { calls: 1 }, get_resource: { calls: 1 } });
    expect(fresh.redispatch.by_reference).toBeLessThan(fresh.redispatch.fresh / 2);
    expect([one.activities, one.contexts, ungated.code]).toEqual([['draft', 'proof'], 1, 2]);

    expect(await walk('--mode', 'fresh', '--gate', '--label=same')).toMatchObject({
      ...{ code: 0, label: 'same', gate: { change_percent: 0 } },
      vsReference: { deliveryCostIndex: { current: fresh.characters, reference: fresh.characters, relative: 100 } },
    });
    writeFiles(root, { 'press/resources/style.md': PRESS['press/resources/style.md'] + 'More words. '.repeat(20) });
    const [grown, uncompared, saving] = await Promise.all([
      walk('--mode', 'fresh', '--gate'),
      walk('--mode', 'fresh', '--no-compare', '--min-saving-pct=100'),
      walk('--gate', '--min-saving-pct=50'),
    ]);
    expect(grown).toMatchObject({ code: 3, gate: { passed: false } });
    expect(grown.vsReference.deliveryCostIndex.relative).toBeGreaterThan(101);
    expect([uncompared.code, uncompared.vsReference, uncompared.saving_gate.passed]).toEqual([3, undefined, false]);
    expect(saving).toMatchObject({ code: 0, saving_gate: { minimum: 50, passed: true } });
  });

  test('gives each branch a worker, and makes up the lists and results that lead on', async () => {
    const walked = await farhand('walk', 'survey', '--root', folder(SURVEY), '--mode', 'fresh');
    expect(walked).toMatchObject({
      completed: true,
      activities: ['plan', 'lint', 'probe', 'probe', 'report'],
      contexts: 6,
    });
  });

  test('finds the results that lead out of a cycle, and says so when there are none', async () => {
    const all = (...conditions) => ({ type: 'and', conditions });
    const root = folder({
      'maze/workflow.yaml': workflow('maze', { initialActivity: 'a' }),
      'maze/activities/1-a.yaml': activity('a', {
        steps: [
          checkpoint('opened', [option('quit', { transitionTo: '__terminal__' }), option('on')], {
            when: 'page_count > 2',
          }),
        ],
        transitions: [
          { to: 'a', isDefault: true },
          { to: 'b', condition: all(is('page_count', 5, '>'), is('report.kind', 'ok'), is('found.length', 0)) },
        ],
      }),
      'maze/activities/2-b.yaml': activity('b', {
        steps: [checkpoint('way', [option('back', { transitionTo: 'a' }), option('out', { transitionTo: 'c' })])],
      }),
      'maze/activities/3-c.yaml': activity('c'),
      'trap/workflow.yaml': workflow('trap'),
      'trap/activities/1-a.yaml': activity('a', { transitions: [{ to: 'gone' }] }),
    });
    const [maze, trap] = await Promise.all(['maze', 'trap'].map((id) => farhand('walk', id, '--root', root)));
    expect(maze).toMatchObject({ completed: true, activities: ['a', 'b', 'c'] });
    expect(trap).toMatchObject({ code: 2, completed: false, error: expect.stringMatching(/No result of a/) });
  });
});

test('profile counts each response once, and parts the orchestrator from its workers', async () => {
  const record = (requestId, second, output_tokens, content = []) =>
    JSON.stringify({
      type: 'assistant',
      requestId,
      timestamp: `2026-01-01T00:00:0${second}Z`,
      message: { content, usage: { input_tokens: 10, cache_read_input_tokens: 100, output_tokens } },
    });
  const call = (id, tool, input = {}) => [{ type: 'tool_use', id, name: `mcp__flows__${tool}`, input }];
  const root = folder({
    'app/s1.jsonl': [
      `\ufeff${record('r1', 1, 1)}`,
      record('r1', 2, 7, call('t1', 'next_activity', { activity_id: 'draft' })),
      '{"type":"user"}',
      '',
      record('r3', 5, 2),
      '{"cut',
    ].join('\r\n'),
    'app/s1/subagents/agent-w.jsonl': [record('r2', 3, 5, call('t2', 'get_activity')), record('r2', 4, 3)].join('\n'),
  });
  expect(await farhand('profile', 's1', '--root', root)).toMatchObject({
    orchestrator: { responses: 2, input_tokens: 20, output_tokens: 9 },
    by_worker: { 'agent-w': { responses: 1, total_tokens: 115 } },
    timeline: [
      { event: 'next_activity draft', orchestrator_tokens: 117, worker_tokens: 0 },
      { event: 'get_activity', worker_tokens: 115 },
    ],
    unreadable_lines: 1,
  });
});
