import { describe, expect, test } from '@jest/globals';
import { failedAsExpected, isFailure, unresolvedFailures } from './failures.js';

/** A run of the whole test check on the source `old`, except for these facts. */
function run(outcome, { adapter = 'node', named, filter, targets, options, ...rest } = {}) {
  const isWhole = [filter, targets, options].every((part) => part === undefined);
  return {
    outcome,
    check: { action: 'test', adapter, dir: '.' },
    subject: `test (${adapter})`,
    selection: isWhole ? undefined : { filter, targets, options },
    source: 'old',
    proven: true,
    expectation: { assertionName: named },
    ...rest,
  };
}

const command = (subject, named?) => ({ check: undefined, subject, named });
const go = (filter) => ({ adapter: 'go', filter });

test.each([
  ['failed', {}, { isFailure: true, asExpected: false }],
  ['failed', { expectedFailure: false }, { isFailure: true, asExpected: false }],
  ['failed', { expectedFailure: true }, { isFailure: false, asExpected: true }],
  ['failed', { expectedFailureKind: 'validation_failed' }, { isFailure: false, asExpected: true }],
  ['failed', { expectedFailure: true, expectedFailureKind: 'timeout' }, { isFailure: true, asExpected: false }],
  ['passed', { expectedFailure: true }, { isFailure: false, asExpected: false }],
  ['zero_tests', {}, { isFailure: false, asExpected: false }],
  ['interrupted', {}, { isFailure: false, asExpected: false }],
  ['unavailable', {}, { isFailure: false, asExpected: false }],
  ['running', {}, { isFailure: false, asExpected: false }],
])('the outcome %s with the expectation %j gives %j', (outcome, expectation, expected) => {
  const one = run(outcome, { expectation, failureKind: outcome === 'failed' ? 'validation_failed' : undefined });
  expect({ isFailure: isFailure(one), asExpected: failedAsExpected(one) }).toEqual(expected);
});

describe('a failure', () => {
  const isResolved = (failure, pass) => unresolvedFailures([run('failed', failure), run('passed', pass)]).length === 0;

  test.each([
    ['the same check', {}, {}],
    ['the whole check, after a filter', { filter: 'adds' }, {}],
    ['the whole check, after one file', { targets: ['a.js'] }, {}],
    ['the same filter', { filter: 'adds' }, { filter: 'adds' }],
    ['a wider filter', { filter: 'it adds two' }, { filter: 'adds' }],
    ['more files', { targets: ['a.js'] }, { targets: ['b.js', 'a.js'] }],
    ['its whole file, after a filter in it', { targets: ['a.js'], filter: 'adds' }, { targets: ['a.js'] }],
    ['the same build options', { options: '--all-features', filter: 'adds' }, { options: '--all-features' }],
    ["in Go, the subtest's parent", go('Adds/Two'), go('Add')],
    ['in Go, a wider filter at each level', go('Adds/Two'), go('Add/Tw')],
    ['outside Go, any part of a name with a slash', { filter: 'Adds/Two' }, { filter: 'Two' }],
    ['another filter under its name', { filter: 'old', named: 'n' }, { filter: 'new', named: 'n' }],
    ['another file under its name', { targets: ['old.js'], named: 'n' }, { targets: ['new.js'], named: 'n' }],
    ['the same command', command('make'), command('make')],
    ['another command under its name', command('make', 'n'), command('make -j2', 'n')],
    ["a check under the command's name", command('make', 'n'), { named: 'n' }],
  ])('is resolved by a pass of %s', (_, failure, pass) => {
    expect(isResolved(failure, pass)).toBe(true);
  });

  test.each([
    ['another check', {}, { subject: 'lint (node)' }],
    ['another check under its name', { named: 'n' }, { subject: 'lint (node)', named: 'n' }],
    ['a filter, after the whole', {}, { filter: 'adds' }],
    ['one file, after the whole', {}, { targets: ['a.js'] }],
    ['a narrower filter', { filter: 'adds' }, { filter: 'adds two' }],
    ['another filter', { filter: 'old' }, { filter: 'new' }],
    ['fewer files', { targets: ['a.js', 'b.js'] }, { targets: ['a.js'] }],
    ['one file, after a filter in all', { filter: 'adds' }, { targets: ['a.js'] }],
    ['the default build', { options: '--all-features' }, {}],
    ['another build', {}, { options: '--all-features' }],
    ["in Go, a subtest's name alone", go('Adds/Two'), go('Two')],
    ['in Go, a subtest, after its parent', go('Adds'), go('Adds/Two')],
    ['another filter under another name', { filter: 'old', named: 'n' }, { filter: 'new', named: 'm' }],
    ['a narrower filter under its name', { named: 'n' }, { filter: 'new', named: 'n' }],
    ['another build under its name', { options: '--all-features', named: 'n' }, { named: 'n' }],
    ["a command under the check's name", { named: 'n' }, command('true', 'n')],
    ['another command', command('make'), command('true')],
  ])('is not resolved by a pass of %s', (_, failure, pass) => {
    expect(isResolved(failure, pass)).toBe(false);
  });

  test.each(['zero_tests', 'interrupted', 'unavailable', 'running'])('is not resolved by a rerun that is %s', (end) => {
    const runs = [run('failed'), run(end)];
    expect(unresolvedFailures(runs)).toEqual([runs[0]]);
  });
});

describe('on the source "now"', () => {
  /** Reads runs such as `failed old, passed now?`, where the question mark means that files changed meanwhile. */
  const runsOf = (history) =>
    history.split(', ').map((words) => {
      const [outcome, source] = words.replace('?', '').split(' ');
      return run(outcome, { source, proven: !words.endsWith('?'), words });
    });

  test.each([
    ['failed now', ['failed now']],
    ['failed old', ['failed old']],
    ['failed now, passed now', []],
    ['passed now, failed now', ['failed now']],
    ['failed now, passed old', ['failed now']],
    ['failed now, passed now?', ['failed now']],
    ['failed now?, passed now?', []],
    ['failed old, passed now', []],
    ['failed old, passed other?', []],
    ['passed now, failed old', []],
    ['passed now?, failed old', ['failed old']],
    ['passed other, failed old', ['failed old']],
    ['failed old, passed other, failed now', ['failed now']],
    ['failed old, failed now', ['failed old', 'failed now']],
  ])('"%s" leaves %j', (history, left) => {
    expect(unresolvedFailures(runsOf(history), 'now').map(({ words }) => words)).toEqual(left);
  });
});

test('where no source is known, only the order counts', () => {
  const [failure, pass] = [run('failed', { source: undefined }), run('passed', { source: undefined, proven: false })];
  expect(unresolvedFailures([failure, pass])).toEqual([]);
  expect(unresolvedFailures([pass, failure])).toEqual([failure]);
});
