import { type CheckNeeds, NO_NEEDS, checkLabel } from '@farhand/protocol';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { assess } from './assessment.js';
import type { Evidence } from './evidence.js';
import { summarise } from './summary.js';

const TEST = { action: 'test', adapter: 'node', dir: '.' } as const;
let jobs = 0;

function check(outcome: Evidence['outcome'], source: string, rest: Partial<Evidence> = {}): Evidence {
  const { check = TEST } = rest;
  const failureKind = outcome === 'failed' ? 'validation_failed' : undefined;
  const subject = checkLabel(check);
  return {
    jobId: `j${++jobs}`,
    command: 'npm run test',
    check,
    subject,
    outcome,
    failureKind,
    source,
    proven: true,
    expectation: {},
    ...rest,
  };
}

function command(outcome: Evidence['outcome'], text: string, assertionName?: string): Evidence {
  return { ...check(outcome, 'A'), check: undefined, subject: text, command: text, expectation: { assertionName } };
}

function verdict(runs: Evidence[], current = 'A', needs: Partial<CheckNeeds> = {}) {
  return assess(runs, { ...NO_NEEDS, needed: [TEST], ...needs }, current, { session_id: '~s1' });
}

const only = (filter: string, assertionName?: string) => ({ selection: { filter }, expectation: { assertionName } });

describe('a needed check', () => {
  test.each([
    ['never run', [], 'not_run', 'validation_not_run'],
    ['passed on other source', [check('passed', 'B')], 'stale', 'validation_stale'],
    ['passed while files changed', [check('passed', 'A', { proven: false })], 'unproven', 'source_unproven'],
    ['with no tests', [check('zero_tests', 'A')], 'zero_tests', 'zero_tests'],
    ['only filtered', [check('passed', 'A', only('adds'))], 'not_run', 'validation_not_run'],
    [
      'only under other options',
      [check('passed', 'A', { selection: { options: '--all-features' } })],
      'not_run',
      'validation_not_run',
    ],
    [
      'passed in another package',
      [check('passed', 'A', { check: { ...TEST, dir: 'b' } })],
      'not_run',
      'validation_not_run',
    ],
    ['stood in for by a command', [command('passed', 'true')], 'not_run', 'validation_not_run'],
    ['stopped', [check('interrupted', 'A')], 'not_run', 'validation_not_run'],
    ['without its toolchain', [check('unavailable', 'A')], 'not_run', 'validation_not_run'],
  ])('%s needs evidence, and comes with its call', (_, runs, standing, code) => {
    expect(verdict(runs)).toMatchObject({
      needed: [{ check: 'test (node)', standing }],
      blocking: false,
      reasonCodes: [code],
      nextCalls: [{ tool: 'project_validate', arguments: { session_id: '~s1', action: 'test', adapter: 'node' } }],
    });
  });

  test('that passed on this source leaves nothing to do', () => {
    const pass = check('passed', 'A');
    expect(verdict([pass])).toEqual({
      needed: [{ check: 'test (node)', standing: 'passed', job_id: pass.jobId }],
      blocking: false,
      reasonCodes: [],
      evidenceRefs: [pass.jobId],
      nextCalls: [],
      notes: [],
    });
  });

  test.each([
    ['never run', [], 'mechanically_followable', []],
    ['stale', [check('passed', 'B')], 'mechanically_followable', []],
    ['running after a failure', [check('failed', 'A'), check('running', 'A')], 'mechanically_followable', []],
    ['without tests', [check('zero_tests', 'A')], 'fallback_recovery', []],
    [
      'unproven',
      [check('passed', 'A', { proven: false })],
      'mechanically_followable',
      ['Files changed while a check ran. If the check writes them, add them to .gitignore.'],
    ],
  ])('that is %s says whether its call is worth making as things are', (_, runs, follow_up_kind, notes) => {
    expect(verdict(runs)).toMatchObject({ nextCalls: [{ follow_up_kind }], notes });
  });

  test('that the project declares is called by its name', () => {
    const { nextCalls } = verdict([], 'A', { needed: [{ action: 'e2e', dir: '.' }] });
    expect(nextCalls[0].arguments).toEqual({ session_id: '~s1', check: 'e2e' });
  });

  test('is listed before those that passed, and still counts where the list is cut', () => {
    const needed = Array.from({ length: 30 }, (_, at) => ({ ...TEST, dir: `p${at}` }));
    const runs = [check('passed', 'A', { check: needed[0] }), check('zero_tests', 'A', { check: needed[29] })];
    const assessment = verdict(runs, 'A', { needed });
    expect(assessment.needed[0].check).toBe('test p1 (node)');
    expect([assessment.needed.length, assessment.nextCalls.length]).toEqual([20, 8]);
    expect(assessment.reasonCodes).toEqual(['validation_not_run', 'zero_tests']);
  });

  test('that is running on other source is not awaited', () => {
    expect(verdict([check('running', 'B')]).needed[0].standing).toBe('not_run');
  });

  test('that is running is awaited, not started again', () => {
    const running = check('running', 'A');
    expect(verdict([running]).nextCalls[0].arguments).toEqual({ session_id: '~s1', job_id: running.jobId });
  });

  test('that failed may be rerun unasked only once the source has changed', () => {
    const runs = [check('failed', 'A')];
    expect(verdict(runs, 'A')).toMatchObject({
      nextCalls: [{ follow_up_kind: 'fallback_recovery' }],
      notes: [expect.stringContaining('Mend what failed')],
    });
    expect(verdict(runs, 'B')).toMatchObject({ nextCalls: [{ follow_up_kind: 'mechanically_followable' }], notes: [] });
  });

  test('holds again when the source returns, whatever failed in between', () => {
    const runs = [check('passed', 'A'), check('failed', 'B')];
    expect(verdict(runs, 'B').blocking).toBe(true);
    expect(verdict(runs, 'C')).toMatchObject({
      blocking: true,
      reasonCodes: ['validation_stale', 'validation_failed'],
    });
    expect(verdict(runs, 'A')).toMatchObject({ blocking: false, reasonCodes: [], evidenceRefs: [runs[0].jobId] });
  });

  test('fails again when the source returns to where it failed', () => {
    const runs = [check('failed', 'A'), check('passed', 'B')];
    expect(verdict(runs, 'B').reasonCodes).toEqual([]);
    expect(verdict(runs, 'A')).toMatchObject({ blocking: true, needed: [{ standing: 'failed' }] });
  });

  test('follows its latest result on the same source, even that of a part', () => {
    expect(verdict([check('failed', 'A'), check('passed', 'A')]).reasonCodes).toEqual([]);
    expect(verdict([check('passed', 'A'), check('failed', 'A', only('flaky'))]).needed[0].standing).toBe('failed');
  });
});

test('work that changed nothing needs no check', () => {
  expect(verdict([], 'A', { needed: [] })).toMatchObject({ blocking: false, reasonCodes: [], nextCalls: [] });
});

test.each([
  [
    'a change that no check covers',
    { uncovered: { paths: ['notes.txt'], count: 1 } },
    'source_unproven',
    'No check covers notes.txt. Tell the user that these changes are untested.',
  ],
  [
    'many such changes',
    { uncovered: { paths: [...'abcde'], count: 7 } },
    'source_unproven',
    'No check covers a; b; c; d; e; and 2 more. Tell the user that these changes are untested.',
  ],
  ['a doubt about what is needed', { doubt: 'The file is broken.' }, 'source_unproven', 'The file is broken.'],
  [
    'a change to a check',
    { changed: ['script "test" in package.json'] },
    'checks_changed',
    'A person must judge these changes to the checks themselves: script "test" in package.json.',
  ],
])('no pass makes up for %s', (_, needs, code, note) => {
  expect(verdict([check('passed', 'A')], 'A', needs)).toMatchObject({
    blocking: false,
    reasonCodes: [code],
    nextCalls: [],
    notes: [note],
  });
});

describe('a failure', () => {
  test('blocks, and counts in the summary, until it is resolved', () => {
    const runs = [check('failed', 'B'), check('passed', 'A', only('adds'))];
    expect(verdict(runs)).toMatchObject({ blocking: true, evidenceRefs: [runs[0].jobId] });
    expect(summarise(runs, 5).unresolved_failures).toBe(1);
    runs.push(check('passed', 'A'));
    expect(verdict(runs)).toMatchObject({ blocking: false, evidenceRefs: [runs[2].jobId] });
    expect(summarise(runs, 5).unresolved_failures).toBeUndefined();
  });

  test('of a check that is not needed blocks too, and comes with the call for the whole check', () => {
    const lint = check('failed', 'B', { check: { action: 'lint', adapter: 'go', dir: 'cli' }, ...only('adds') });
    expect(verdict([lint], 'A', { needed: [] })).toEqual({
      needed: [],
      blocking: true,
      reasonCodes: ['validation_failed'],
      evidenceRefs: [lint.jobId],
      nextCalls: [
        {
          tool: 'project_validate',
          arguments: { session_id: '~s1', action: 'lint', adapter: 'go', cwd: 'cli' },
          follow_up_kind: 'mechanically_followable',
        },
      ],
      notes: [],
    });
  });

  test.each([
    ['a command', command('failed', 'make'), 'make'],
    ['another build', check('failed', 'A', { selection: { options: '--all-features' } }), 'npm run test'],
  ])('of %s has no ready call, so a note names it once', (_, failure, named) => {
    expect(verdict([failure, failure], 'A', { needed: [] })).toMatchObject({
      blocking: true,
      nextCalls: [],
      notes: [`Rerun these until they pass, unchanged or under the same assertion_name: ${named}.`],
    });
  });

  test('that was expected does not block, and is no pass either', () => {
    const expected = check('failed', 'A', { expectation: { expectedFailure: true } });
    expect(verdict([expected])).toMatchObject({ blocking: false, reasonCodes: ['validation_failed'] });
    expect(verdict([expected], 'A', { needed: [] }).reasonCodes).toEqual([]);
  });

  test('of another kind than expected blocks, and is a mismatch like an unexpected pass', () => {
    const runs = [
      check('passed', 'B', { expectation: { expectedFailure: true } }),
      check('failed', 'A', { expectation: { expectedFailure: true, expectedFailureKind: 'timeout' } }),
    ];
    expect(verdict(runs).blocking).toBe(true);
    expect(summarise(runs, 0).expectation_mismatches).toBe(2);
  });

  test('of a check that no longer exists cannot block for ever', () => {
    expect(verdict([check('failed', 'B')], 'A', { needed: [], gone: [TEST] }).blocking).toBe(false);
  });
});

test('validation has no objection only if the last whole run on this very source passed', () => {
  const run = fc
    .record({
      outcome: fc.constantFrom('passed', 'failed', 'zero_tests', 'interrupted'),
      source: fc.constantFrom('A', 'B'),
      proven: fc.boolean(),
      selection: fc.constantFrom(undefined, { filter: 'a' }, { filter: 'ab' }),
      expectation: fc.constantFrom({}, { assertionName: 'n' }, { expectedFailure: true }),
    })
    .map(({ outcome, source, ...rest }) => check(outcome, source, rest));
  let accepted = 0;
  fc.assert(
    fc.property(fc.array(run, { maxLength: 6 }), (runs) => {
      if (verdict(runs).reasonCodes.length > 0) return;
      accepted++;
      const last = runs.findLast(
        (one) => one.source === 'A' && one.proven && !one.selection && one.outcome !== 'interrupted',
      );
      expect(last?.outcome).toBe('passed');
    }),
    { seed: 5, numRuns: 3000 },
  );
  expect(accepted).toBeGreaterThan(20);
});
