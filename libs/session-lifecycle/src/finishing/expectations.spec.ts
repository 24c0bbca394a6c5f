import { describe, expect, test } from '@jest/globals';
import { brokenExpectations } from './expectations.js';

/** An entry of the ledger. `expects` is a kind of failure, or `any`. */
const edit = (subject, { fails = null, named = null, expects = null } = {}) => ({
  tool: 'edit_project_files',
  effect: 'edit',
  subject,
  errorKind: fails,
  assertionName: named,
  expectedFailure: expects,
});

const command = (summary, { fails, named, expects, ...rest } = {}) => ({
  summary,
  commandDigest: `digest of ${summary}`,
  isFinished: true,
  failureKind: fails,
  expectation: {
    assertionName: named,
    ...(expects === 'any' ? { expectedFailure: true } : { expectedFailureKind: expects }),
  },
  ...rest,
});

const check = (summary, claims) => command(summary, { ...claims, purpose: 'validation' });

/** Takes calls and jobs in the order in which they happened. */
function brokenBy(attempts) {
  const timed = attempts.map((attempt, at) => ({ ...attempt, at, createdAt: at }));
  return brokenExpectations(
    timed.filter(({ tool }) => tool),
    timed.filter(({ tool }) => !tool),
  );
}

const EXIT = 'command_exit_nonzero';
const MISS = 'match_not_found';

describe('nothing is broken by', () => {
  test.each([
    ['no calls', []],
    ['failures that claimed nothing', [edit('a', { fails: MISS }), command('make', { fails: EXIT })]],
    ['assertions that held', [edit('a', { named: 'one' }), command('make', { named: 'two' })]],
    ['any failure, where any was expected', [edit('a', { expects: 'any', fails: MISS })]],
    ['a command that failed as expected', [command('make', { expects: 'any', fails: EXIT })]],
    ['the very failure that was expected', [command('make', { expects: 'timeout', fails: 'timeout' })]],
    ['a named failure that was expected', [edit('a', { named: 'n', expects: MISS, fails: MISS })]],
    ['a job that is still running', [command('make', { expects: 'any', isFinished: false })]],
    [
      "a command's call, since its job tells how it ended",
      [{ ...edit('make', { expects: 'any' }), tool: 'run_shell', effect: 'command' }],
    ],
    ['a named check that failed, which validation judges', [check('make', { named: 'n', fails: EXIT })]],
    [
      'a check that failed in another way, which validation judges',
      [check('make', { expects: 'timeout', fails: EXIT })],
    ],
  ])('%s', (_, attempts) => {
    expect(brokenBy(attempts)).toEqual({ failed: [], mismatched: [] });
  });
});

describe('a named assertion', () => {
  const failing = command('make', { named: 'builds', fails: EXIT });

  test.each([
    ['fails with its command', [failing], ['builds']],
    ['fails with its call', [edit('a', { named: 'renamed', fails: MISS })], ['renamed']],
    ['is mended by any command under its name', [failing, command('make -j2', { named: 'builds' })], []],
    ['is mended by a call under its name', [failing, edit('a', { named: 'builds' })], []],
    ['is not mended by the same command without its name', [failing, command('make')], ['builds']],
    ['is not mended under another name', [failing, command('make', { named: 'other' })], ['builds']],
    ['is not mended by an earlier pass', [edit('a', { named: 'builds' }), failing], ['builds']],
    [
      'is not mended by a rerun that has yet to end',
      [failing, command('make', { named: 'builds', isFinished: false })],
      ['builds'],
    ],
    ['is listed once, however often it failed', [failing, failing], ['builds']],
    ['is listed before older ones', [failing, edit('a', { named: 'newer', fails: MISS })], ['newer', 'builds']],
  ])('%s', (_, attempts, failed) => {
    expect(brokenBy(attempts)).toEqual({ failed, mismatched: [] });
  });
});

describe('an expected failure', () => {
  const passing = command('make', { expects: 'any' });

  test.each([
    ['is missed by a command that passes', [passing], ['make']],
    ['is missed by a check that passes', [check('make', { expects: 'any' })], ['make']],
    ['is missed by a call that passes', [edit('a', { expects: 'any' })], ['edit_project_files a']],
    ['is missed by a call with no subject', [edit(null, { expects: 'any' })], ['edit_project_files']],
    ['is missed by another kind of failure', [command('make', { expects: 'timeout', fails: EXIT })], ['make']],
    ['goes by its name if it has one', [command('make', { expects: 'any', named: 'red' })], ['red']],
    ['is withdrawn by running the same command again', [passing, command('make')], []],
    ['is withdrawn by making the same call again', [edit('a', { expects: 'any' }), edit('a')], []],
    [
      'is withdrawn under its name',
      [command('make', { expects: 'any', named: 'red' }), command('true', { named: 'red' })],
      [],
    ],
    ['is not withdrawn by another command', [passing, command('true')], ['make']],
    ['is not withdrawn by a call on another file', [edit('a', { expects: MISS }), edit('b')], ['edit_project_files a']],
    ['is not withdrawn by an earlier run', [command('make'), passing], ['make']],
  ])('%s', (_, attempts, mismatched) => {
    expect(brokenBy(attempts)).toEqual({ failed: [], mismatched });
  });
});
