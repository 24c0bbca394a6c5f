import { describe, expect, test } from '@jest/globals';
import { judge } from './verdict.js';

const NO_OBJECTION = { needed: [], blocking: false, reasonCodes: [], evidenceRefs: [], nextCalls: [], notes: [] };

/** Judges a session with a clean folder and nothing left to show, except for these facts. */
function verdictOn(facts = {}) {
  const settled = {
    workspace: { totalPaths: 0, counts: { conflicted: 0 } },
    hygiene: { total: 0, exposedSecrets: [] },
    changes: { baseline: { state: 'exact' } },
    review: { reviewed: true },
    validation: NO_OBJECTION,
    jobs: [],
    history: [],
  };
  return judge({ ...settled, ...facts }, { session_id: '~s1' });
}

const validation = (assessment) => ({ validation: { ...NO_OBJECTION, ...assessment } });
const secret = (state, path = '.env') => ({ hygiene: { total: 0, exposedSecrets: [{ path, state }] } });
const output = (status, historical = false) => ({ outputs: { files: [{ path: 'out.csv', status }], historical } });
const running = (id) => ({ id, isFinished: false, expectation: { assertionName: id, expectedFailure: true } });
const called = (event) => ({ history: [{ tool: 'read_files', subject: 'a.txt', effect: 'read', at: 1, ...event }] });
const call = (tool) => ({ tool, arguments: {}, follow_up_kind: 'mechanically_followable' });

const CONFLICT = { workspace: { totalPaths: 0, counts: { conflicted: 1 } } };
const FAILED_CHECK = validation({ blocking: true, reasonCodes: ['validation_failed'] });

describe('work is ready for review', () => {
  test.each([
    ['when nothing speaks against it', {}],
    ['with a job that has ended', { jobs: [{ id: 'j1', isFinished: true, expectation: {} }] }],
    ['after a call that failed and claimed nothing', called({ errorKind: 'not_found' })],
    ['after a call that failed as expected', called({ expectedFailure: 'any', errorKind: 'not_found' })],
    ['with a secret that is not staged', secret('untracked')],
    ['with its outputs verified', output('verified')],
  ])('%s', (_, facts) => {
    expect(verdictOn(facts)).toEqual({
      acceptance: { state: 'ready_for_review', reason_codes: [] },
      task_outcome: { status: 'pass', blocking: false },
    });
  });

  test.each([
    ['workspace_dirty', { workspace: { totalPaths: 2, counts: { conflicted: 0 } } }],
    ['workspace_hygiene_findings', { hygiene: { total: 1, exposedSecrets: [] } }],
  ])('with the warning %s', (code, facts) => {
    expect(verdictOn(facts)).toEqual({
      acceptance: { state: 'ready_for_review', reason_codes: [] },
      task_outcome: { status: 'warn', blocking: false, warning_reasons: [code] },
    });
  });
});

describe('work needs evidence', () => {
  test.each([
    ['a check was not run', validation({ reasonCodes: ['validation_not_run'] }), 'validation_not_run', undefined],
    ['a check ran on other source', validation({ reasonCodes: ['validation_stale'] }), 'validation_stale', undefined],
    ['a check found no tests', validation({ reasonCodes: ['zero_tests'] }), 'zero_tests', undefined],
    [
      'the checks were changed',
      validation({ reasonCodes: ['checks_changed'], notes: ['A person must judge.'] }),
      'checks_changed',
      ['A person must judge.'],
    ],
    ['the changes were not reviewed', { review: { reviewed: false } }, 'review_missing', undefined],
    [
      'the runner is away',
      { workspace: undefined, hygiene: undefined, changes: undefined, review: undefined, unobserved: 'It is offline.' },
      'source_unproven',
      ['It is offline.'],
    ],
    [
      'the opening snapshot is inexact',
      { changes: { baseline: { state: 'inexact', reason: 'An edit came first.' } } },
      'source_unproven',
      ['An edit came first.'],
    ],
    [
      'the opening snapshot is missing',
      { changes: { baseline: { state: 'missing', reason: 'It was too large.' } } },
      'source_unproven',
      ['It was too large.'],
    ],
    [
      'the source moved during the call',
      { sourceMoved: true },
      'snapshot_changed',
      ['The source changed during this call. Call again once it is still.'],
    ],
    [
      'its outputs changed after they were verified',
      output('verified', true),
      'outputs_historical',
      ['The outputs were verified earlier, not as they are now. Finish again with them.'],
    ],
  ])('when %s', (_, facts, code, notes) => {
    expect(verdictOn(facts)).toEqual({
      acceptance: { state: 'needs_evidence', reason_codes: [code] },
      task_outcome: { status: 'warn', blocking: false, warning_reasons: [code] },
      notes,
    });
  });

  test('when a needed check failed as it was expected to', () => {
    expect(verdictOn(validation({ reasonCodes: ['validation_failed'] }))).toMatchObject({
      acceptance: { state: 'needs_evidence', reason_codes: ['validation_failed'] },
      task_outcome: { blocking: false },
    });
  });

  test('when what blocks it was seen on a source that has since moved', () => {
    expect(verdictOn({ ...FAILED_CHECK, sourceMoved: true })).toMatchObject({
      acceptance: { state: 'needs_evidence', reason_codes: ['snapshot_changed', 'validation_failed'] },
      task_outcome: { status: 'fail', blocking: true, blocking_reasons: ['validation_failed'] },
    });
  });
});

describe('work has failed', () => {
  test.each([
    ['a failed check', FAILED_CHECK, 'validation_failed', ['validation_failed'], undefined],
    ['a merge conflict', CONFLICT, 'workspace_conflicts', ['closeout_blocked'], undefined],
    [
      'a running job',
      { jobs: [running('j1')] },
      'blocking_active_jobs',
      ['closeout_blocked'],
      ['Wait for the running jobs, or end them with stop_job.'],
    ],
    [
      'a failed assertion',
      called({ assertionName: 'exists', errorKind: 'not_found' }),
      'unexpected_tool_failures',
      ['closeout_blocked'],
      ['These assertions last failed; rerun each under its assertion_name: exists.'],
    ],
    [
      'a call that should have failed',
      called({ expectedFailure: 'any' }),
      'expectation_mismatches',
      ['closeout_blocked'],
      ['These did not fail as expected; rerun each with the right expectation: read_files a.txt.'],
    ],
    [
      'a staged secret',
      secret('staged'),
      'sensitive_path_risk',
      ['closeout_blocked'],
      ['Secret-like files are staged for commit: .env.'],
    ],
    [
      'a missing output',
      output('missing'),
      'task_outputs_unverified',
      ['outputs_unverified', 'closeout_blocked'],
      ['These outputs are missing or unreadable: out.csv.'],
    ],
    [
      'an unreadable output',
      output('unavailable'),
      'task_outputs_unverified',
      ['outputs_unverified', 'closeout_blocked'],
      ['These outputs are missing or unreadable: out.csv.'],
    ],
  ])('with %s', (_, facts, blocker, reason_codes, notes) => {
    const verdict = verdictOn(facts);
    expect(verdict.acceptance).toEqual({ state: 'failed', reason_codes });
    expect(verdict.task_outcome).toEqual({ status: 'fail', blocking: true, blocking_reasons: [blocker] });
    expect(verdict.notes).toEqual(notes);
  });

  test('for every reason at once, each named once', () => {
    const { acceptance, task_outcome } = verdictOn({
      ...secret('staged'),
      ...validation({ blocking: true, reasonCodes: ['validation_failed', 'source_unproven'] }),
      workspace: { totalPaths: 1, counts: { conflicted: 1 } },
      changes: { baseline: { state: 'inexact' } },
      review: { reviewed: false },
    });
    expect(acceptance).toEqual({
      state: 'failed',
      reason_codes: ['validation_failed', 'source_unproven', 'review_missing', 'closeout_blocked'],
    });
    expect(task_outcome).toEqual({
      status: 'fail',
      blocking: true,
      blocking_reasons: ['workspace_conflicts', 'validation_failed', 'sensitive_path_risk'],
      warning_reasons: ['workspace_dirty', 'source_unproven', 'review_missing'],
    });
  });
});

describe('the verdict', () => {
  test('rests on the checks and the review', () => {
    const facts = { ...validation({ evidenceRefs: ['j1', 'j2'] }), review: { reviewed: true, evidenceRef: 'r1' } };
    expect(verdictOn(facts).acceptance.evidence_refs).toEqual(['j1', 'j2', 'r1']);
  });

  test('suggests to clear what blocks, then to check, then to review', () => {
    const { suggested_next_actions } = verdictOn({
      ...CONFLICT,
      ...validation({ nextCalls: [call('project_validate')] }),
      review: { reviewed: false, nextCall: call('show_changes') },
      jobs: [running('j1')],
    });
    expect(suggested_next_actions).toEqual([
      { tool: 'git_status', arguments: { session_id: '~s1' }, follow_up_kind: 'fallback_recovery' },
      {
        tool: 'observe_jobs',
        arguments: { items: [{ job_id: 'j1' }], wait_secs: 60, wake_on: 'all_terminal' },
        follow_up_kind: 'mechanically_followable',
      },
      call('project_validate'),
      call('show_changes'),
    ]);
  });

  test('waits for no more jobs than one call can observe', () => {
    const [wait] = verdictOn({ jobs: [...'123456789'].map(running) }).suggested_next_actions;
    expect(wait.arguments.items.map(({ job_id }) => job_id).join('')).toBe('12345678');
  });

  test('cuts a long list of names', () => {
    expect(verdictOn(secret('staged', 'x'.repeat(400))).notes).toEqual([
      `Secret-like files are staged for commit: ${'x'.repeat(299)}….`,
    ]);
  });
});
