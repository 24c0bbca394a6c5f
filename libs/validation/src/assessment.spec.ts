import { NO_JUDGEMENT, checkLabel } from '@farhand/protocol';
import { describe, expect, test } from '@jest/globals';
import { assess } from './assessment.js';
import type { ValidationRun } from './evidence.js';
import { unresolvedFailures } from './failures.js';
import { summarise } from './summary.js';

const TEST = { action: 'test', adapter: 'node', dir: '.' } as const;
let jobs = 0;

function check(outcome: ValidationRun['outcome'], source: string, rest: Partial<ValidationRun> = {}): ValidationRun {
  const { check = TEST } = rest;
  const failureKind = outcome === 'failed' ? 'validation_failed' : undefined;
  const subject = checkLabel(check);
  return {
    jobId: `j${++jobs}`,
    step: 0,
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

function command(outcome: ValidationRun['outcome'], text: string, assertionName?: string): ValidationRun {
  return { ...check(outcome, 'A'), check: undefined, subject: text, command: text, expectation: { assertionName } };
}

function verdict(runs: ValidationRun[], judged = {}, rest = {}, cleared = new Map()) {
  const needed = [{ check: TEST, standing: 'not_run', isDue: true, ...judged }];
  const failures = unresolvedFailures(runs, 'A');
  const judgement = { ...NO_JUDGEMENT, needed, others: failures.map(() => 'resolved'), ...rest };
  return assess({ runs, failures, judgement, current: 'A', cleared }, { session_id: '~s1' });
}

const PASSED = { standing: 'passed', isDue: false, jobId: 'j0' };
const only = (filter: string) => ({ selection: { filter } });
const RUN_ALL = { tool: 'project_validate', arguments: { session_id: '~s1' } };

describe('a needed check with no run on this source', () => {
  test.each([
    ['never run', [], 'not_run', 'validation_not_run'],
    ['passed on other source', [check('passed', 'B')], 'stale', 'validation_stale'],
    ['failed on other source', [check('failed', 'B')], 'stale', 'validation_stale'],
    ['passed while files changed', [check('passed', 'A', { proven: false })], 'unproven', 'source_unproven'],
    ['only filtered', [check('passed', 'A', only('adds'))], 'not_run', 'validation_not_run'],
    ['running on other source', [check('running', 'B')], 'not_run', 'validation_not_run'],
  ])('%s', (_, runs, standing, reason) => {
    expect(verdict(runs)).toMatchObject({
      needed: [{ check: 'test (node)', standing }],
      reasonCodes: [reason],
      blocking: false,
      nextCalls: [{ ...RUN_ALL, follow_up_kind: 'mechanically_followable' }],
    });
  });

  test('that is running is awaited, not started again', () => {
    const run = check('running', 'A');
    expect(verdict([run]).nextCalls).toMatchObject([{ arguments: { job_id: run.jobId } }]);
  });
});

describe('a needed check with a run on this source', () => {
  test('that passed leaves nothing to do, and names what failed before', () => {
    const failingBefore = { names: ['a', 'b'], count: 7 };
    expect(verdict([check('failed', 'A')], { ...PASSED, failingBefore })).toMatchObject({
      ...{ reasonCodes: [], nextCalls: [], notes: [], blocking: false, evidenceRefs: ['j0'] },
      comparison: { failing_before: ['a', 'b', 'and 5 more'] },
    });
  });

  test.each([
    [true, 'mechanically_followable'],
    [false, 'fallback_recovery'],
  ])('that failed blocks, and is rerun unasked only while a comparison is due: %s', (isDue, kind) => {
    expect(verdict([], { standing: 'failed', isDue })).toMatchObject({
      blocking: true,
      reasonCodes: ['validation_failed'],
      nextCalls: [{ ...RUN_ALL, follow_up_kind: kind }],
    });
  });

  test('that failed as expected does not block, and is no pass either', () => {
    const run = check('failed', 'A', { expectation: { expectedFailure: true } });
    expect(verdict([run], { standing: 'failed', jobId: run.jobId })).toMatchObject({
      blocking: false,
      reasonCodes: ['validation_failed'],
    });
  });

  test('is listed before those that passed, and still counts where the list is cut', () => {
    const needed = Array.from({ length: 30 }, (_, at) => ({ check: { ...TEST, dir: `p${at}` }, ...PASSED }));
    needed[29] = { ...needed[29], standing: 'zero_tests' };
    const assessment = verdict([], {}, { needed });
    expect(assessment.needed).toHaveLength(20);
    expect(assessment).toMatchObject({ reasonCodes: ['zero_tests'], needed: { 0: { check: 'test p29 (node)' } } });
  });
});

describe('any other failure', () => {
  test.each([
    ['blocks', 'A', true, ['validation_failed']],
    ['unknown', 'B', true, ['validation_failed']],
    ['due', 'A', true, ['validation_failed']],
    ['due', 'B', false, ['validation_stale']],
    ['old', 'A', false, []],
    ['resolved', 'B', false, []],
  ])('judged %s, from source %s, blocks: %s', (standing, source, blocking, reasonCodes) => {
    const run = { ...command('failed', 'sh smoke.sh'), source };
    expect(verdict([run], PASSED, { others: [standing] })).toMatchObject({ blocking, reasonCodes });
  });

  test("fails a session that changed nothing only if it is a check's, on this source", () => {
    const blocks = (run) => verdict([run], {}, { isUnchanged: true, needed: [], others: ['unknown'] }).blocking;
    expect([check('failed', 'A'), check('failed', 'B'), command('failed', 'tset')].map(blocks)).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('counts in the summary until it is resolved', () => {
    const runs = [check('failed', 'B'), check('passed', 'A', only('adds'))];
    expect(summarise(runs, 5).unresolved_failures).toBe(1);
    expect(summarise([...runs, check('passed', 'A')], 5)).toMatchObject({ status: 'passed', resolved_failures: 1 });
  });

  test('of another kind than expected is a mismatch, like an unexpected pass', () => {
    const expectation = { expectedFailureKind: 'timeout' };
    const runs = [check('failed', 'A', { expectation }), check('passed', 'B', { expectation })];
    expect(summarise(runs, 5).expectation_mismatches).toBe(2);
  });
});

test.each([
  [{ uncovered: { names: ['a.rb'], count: 1 } }, 'source_unproven', /No check covers a\.rb.*\[checks\.test\]/],
  [{ doubt: 'The runner is away.' }, 'source_unproven', /The runner is away/],
  [{ departures: [{ kind: 'check', subject: 'jest.config.js', key: 'k' }] }, 'checks_changed', /jest\.config\.js/],
  [{ departures: [{ kind: 'tests', subject: 'test', key: 'k' }] }, 'tests_changed', /review page/],
])('no run clears %j', (judgement, reason, note) => {
  expect(verdict([], PASSED, judgement)).toMatchObject({
    reasonCodes: [reason],
    nextCalls: [],
    notes: [expect.stringMatching(note)],
  });
});

test('a person clears only the change that they saw', () => {
  const departures = [{ kind: 'tests', subject: 'test', key: 'seen', tests: { names: ['adds'], count: 1 } }];
  expect(verdict([], PASSED, { departures }, new Map([['seen', 'lead']])).reasonCodes).toEqual([]);
  expect(verdict([], PASSED, { departures }, new Map([['earlier', 'lead']]))).toMatchObject({
    reasonCodes: ['tests_changed'],
    comparison: { tests_changed: ['adds'] },
  });
});
