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
const inGo = (outcome, source, filter) =>
  check(outcome, source, { check: { ...TEST, adapter: 'go' }, ...only(filter) });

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

describe('a failure', () => {
  test.each([
    ['the whole check after a part', check('failed', 'B', only('adds')), check('passed', 'A'), false],
    ['a wider filter', check('failed', 'B', only('adds two')), check('passed', 'A', only('adds')), false],
    ['a narrower filter', check('failed', 'B', only('adds')), check('passed', 'A', only('adds two')), true],
    ["in Go, a subtest's name alone", inGo('failed', 'B', 'Adds/Two'), inGo('passed', 'A', 'Two'), true],
    ["in Go, the subtest's parent", inGo('failed', 'B', 'Adds/Two'), inGo('passed', 'A', 'Add'), false],
    ['a part after the whole', check('failed', 'B'), check('passed', 'A', only('adds')), true],
    [
      'one file after the whole',
      check('failed', 'B'),
      check('passed', 'A', { selection: { targets: ['a.js'] } }),
      true,
    ],
    ['a run of no tests', check('failed', 'B'), check('zero_tests', 'A'), true],
    ['another filter', check('failed', 'B', only('old')), check('passed', 'A', only('new')), true],
    [
      'another filter under its name',
      check('failed', 'B', only('old', 'n')),
      check('passed', 'A', only('new', 'n')),
      false,
    ],
    [
      'a narrower filter under its name',
      check('failed', 'B', only('', 'n')),
      check('passed', 'A', only('new', 'n')),
      true,
    ],
    ['a command under its name', check('failed', 'B', only('', 'n')), command('passed', 'true', 'n'), true],
    [
      'the default build',
      check('failed', 'B', { selection: { options: '--all-features' } }),
      check('passed', 'A'),
      true,
    ],
    ['the same command', command('failed', 'make'), command('passed', 'make'), false],
    ['another command', command('failed', 'make'), command('passed', 'true'), true],
    ['another command under its name', command('failed', 'make', 'n'), command('passed', 'make -j2', 'n'), false],
  ])('followed by %s', (_, failure, rerun, blocking) => {
    expect(verdict([failure, rerun]).blocking).toBe(blocking);
    expect(summarise([failure, rerun], 5).unresolved_failures).toBe(blocking ? 1 : undefined);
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

test('a pass while files changed does not resolve a failure on the current source', () => {
  const runs = [check('failed', 'A'), check('passed', 'A', { proven: false })];
  expect(verdict(runs, 'A', { needed: [] })).toMatchObject({ blocking: true, reasonCodes: ['validation_failed'] });
});
