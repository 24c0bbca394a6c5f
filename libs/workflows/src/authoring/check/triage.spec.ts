import { describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { activity, technique, use, workflow } from '../../../../../test/e2e/workflows/press.js';
import { folder, repository, writeFiles } from '../../../../../test/support/folders.js';
import { check } from './check.js';

const go = (sections: string) => ({ 'demo/techniques/go.md': technique('Go.', sections) });
const first = (fields: object) => ({ 'demo/activities/1-a.yaml': activity('a', fields) });
const demo = (files: object) => ({ 'demo/workflow.yaml': workflow('demo'), ...first({}), ...files });
const using = (...names: string[]) => demo({ ...go(''), ...first({ steps: names.map((name) => use(name)) }) });

test('--base reports what was added and fixed, and not what only moved', async () => {
  const inFolder = (files) => Object.fromEntries(Object.entries(files).map(([name, text]) => [`flows/${name}`, text]));
  const dir = repository(inFolder(using('stays', 'mended')));
  writeFiles(dir, inFolder(using('go', 'added', 'stays')));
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
  const entries = [entry('a', 'harmless'), entry('b', 'fix-later'), entry('c', 'live-bug'), entry('gone', 'harmless')];
  const root = folder({
    ...using('a', 'b', 'c', 'd'),
    'triage.json': JSON.stringify({ rationales: { why: 'Because.' }, entries }),
  });
  expect(await check({ root })).toMatchObject({
    ...{ harmless: 1, fix_later: 1, stale: [{ detail: 'there is no technique gone' }] },
    findings: [{ verdict: 'live-bug', rationale: 'Because.' }, { detail: 'there is no technique d' }],
  });
  expect((await check({ root, only: ['fragments'] })).clean).toBe(true);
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
