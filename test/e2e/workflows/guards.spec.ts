import { loadAuthoring } from '@farhand/workflows';
import { describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { activity, checkpoint, is, option, technique, use, workflow } from './press.js';

const { check, HOUSE_STYLE } = await loadAuthoring();

const go = (sections: string) => ({ 'demo/techniques/go.md': technique('Go.', sections) });
const first = (fields: object) => ({ 'demo/activities/1-a.yaml': activity('a', fields) });
const demo = (files: object) => ({ 'demo/workflow.yaml': workflow('demo'), ...first({}), ...files });
const found = async (files: object, only?: string[]) =>
  (await check({ root: folder(demo(files)), only })).findings.map(
    ({ check, site, detail }) => `${check} ${site} ${detail}`,
  );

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

describe("workflow-server's ledgers", () => {
  const entry = (check: string, site: string, detail: string, verdict = 'harmless') => ({
    check,
    site,
    detail,
    verdict,
    rationale: 'r',
  });
  const files = demo({
    ...first({ steps: [use({ name: 'go', inputs: { odd_key: 1 } }, { when: 'is_on' }), use('tell'), use('gone')] }),
    ...go(
      '## Inputs\n### a_b\n### c_d\nOptional, in prose.\n## Outputs\n### e_f\n### g_h\n## Protocol\nSay {who.name}.\n',
    ),
    'meta/techniques/tell.md': technique('Tell.', '## Inputs\n### i_j\n'),
  });
  const entries = [
    entry('orphan-input', 'demo :: go', "own input 'a_b' is not produced in 'demo'"),
    entry('orphan-input', 'demo :: go', "own input 'c_d' is not produced in 'demo'"),
    entry('orphan-input', 'demo :: meta::tell', "own input 'i_j' is not produced in 'demo'"),
    entry('dead-output', 'demo/techniques/go.md', "output 'e_f' is not consumed", 'fix-later'),
    entry('read-resolution', 'demo/techniques/go.md:99', '{who.name} is not produced'),
    entry('read-resolution', 'demo/activities/1-a.yaml[go]', "the gate reads 'is_on'"),
    entry('arg-conformance', 'demo/activities/1-a.yaml[go]', "go: inputs key 'odd_key' is unknown"),
    entry('binding-resolution', 'demo/activities/1-a.yaml[gone]', "step technique 'gone' is unknown"),
  ];

  test('hide what they judged and no more, and say why an entry is left', async () => {
    const left = [
      entry('dead-output', 'demo/techniques/go.md', "output 'x_y' is not consumed"),
      entry('orphan-input', 'other :: go', "own input 'a_b'"),
      entry('dead-outputs', 'demo/techniques/go.md', "output 'g_h' is not consumed"),
    ];
    const root = folder({ ...files, 'triage.json': JSON.stringify({ note: 'Ours.', entries: [...entries, ...left] }) });
    const report = await check({ root });
    expect(report).toMatchObject({ harmless: 6, fix_later: 1, findings: [{ kind: 'dead-output' }] });
    expect(report.findings[0].detail).toMatch(/g_h$/);
    expect(report.stale.map(({ reason }) => reason)).toEqual([
      'it matches no finding',
      'other is not in the root',
      'there is no check dead-outputs',
    ]);
  });

  test('a corpusSha that has drifted is mentioned, and does not fail', async () => {
    const root = repository(
      demo({ 'demo/resources/r.md': `${'A rule. '.repeat(13)}\n## B\n`, ...go('[b](../resources/r.md#b)') }),
    );
    const head = execFileSync('git', ['rev-parse', 'HEAD'], { cwd: root, encoding: 'utf8' }).trim();
    const checkAt = (corpusSha: string) => {
      const framing = [{ site: 'demo/resources/r.md', verdict: 'harmless', rationale: 'r' }];
      writeFiles(root, { 'section-framing-triage.json': JSON.stringify({ corpusSha, entries: framing }) });
      return check({ root, enable: ['section-framing'] });
    };
    expect(await checkAt(head)).toMatchObject({ clean: true, harmless: 1, notes: [] });
    expect(await checkAt('0123abc')).toMatchObject({
      clean: true,
      notes: [`The ledger's corpusSha is 0123abc, and the root is at ${head.slice(0, 12)}.`],
    });
  });
});
