import type { Job } from '@farhand/jobs';
import { FollowUp, type Leaks, clip, continuation, describeLeak, recovery, unlessEmpty } from '@farhand/protocol';
import { Comparison } from '@farhand/validation';
import { z } from 'zod';
import { brokenExpectations } from './expectations.js';
import type { Standing } from './standing.js';

const JOBS_PER_CALL = 8;
const LEAKS_NAMED = 8;
const STAYS_UP = /(^|[\s:/])(dev|serve|runserver|(--)?watch(All)?|nodemon)(\s|$)/;
const UNTIL_ALL_END = { wait_secs: 60, wake_on: 'all_terminal' };

export const Acceptance = z.object({
  state: z.enum(['ready_for_review', 'needs_evidence', 'failed', 'not_applicable']),
  reason_codes: z.array(z.string()),
  evidence_refs: z.array(z.string()).optional(),
});

export const Verdict = z.object({
  acceptance: Acceptance,
  task_outcome: z.object({
    status: z.enum(['pass', 'warn', 'fail']),
    blocking: z.boolean(),
    blocking_reasons: z.array(z.string()).optional(),
    warning_reasons: z.array(z.string()).optional(),
  }),
  ...Comparison.shape,
  suggested_next_actions: z.array(FollowUp).optional(),
  /** What no ready call can mend. */
  notes: z.array(z.string()).optional(),
});
export type Verdict = z.infer<typeof Verdict>;

interface Finding {
  code: string;
  note?: string;
  calls?: FollowUp[];
}

type Findings = (Finding | false | undefined)[];

/** Judges the evidence, and never whether the request in words was met. `selector` goes into each ready call. */
export function judge(standing: Standing, selector: object): Verdict {
  const blockers = present(blockersOf(standing, selector));
  const gaps = present(gapsOf(standing));
  const { validation, review, sourceMoved } = standing;
  const reasons = codes([
    ...gaps,
    ...(blockers.some(({ code }) => code !== 'validation_failed') ? [{ code: 'closeout_blocked' }] : []),
  ]);
  const warnings = codes([...present(cautionsOf(standing)), ...gaps]).filter(
    (code) => code !== 'validation_failed' && code !== 'outputs_unverified',
  );
  const blocking = blockers.length > 0;
  const findings = [...blockers, ...gaps];
  // Files that a task was to produce are work to review, even where Git ignores them.
  const sound = validation.isUnchanged && !standing.outputs?.files.length ? 'not_applicable' : 'ready_for_review';
  return {
    acceptance: {
      state: blocking && !sourceMoved ? 'failed' : reasons.length > 0 ? 'needs_evidence' : sound,
      reason_codes: reasons,
      evidence_refs: unlessEmpty([...validation.evidenceRefs, ...(review?.evidenceRef ? [review.evidenceRef] : [])]),
    },
    task_outcome: {
      status: blocking ? 'fail' : warnings.length > 0 ? 'warn' : 'pass',
      blocking,
      blocking_reasons: unlessEmpty(codes(blockers)),
      warning_reasons: unlessEmpty(warnings),
    },
    ...validation.comparison,
    suggested_next_actions: unlessEmpty([
      ...blockers.flatMap(({ calls = [] }) => calls),
      ...validation.nextCalls,
      ...gaps.flatMap(({ calls = [] }) => calls),
    ]),
    notes: unlessEmpty([...findings.flatMap(({ note }) => note ?? []), ...validation.notes]),
  };
}

/** What is wrong, as opposed to not yet shown to be right. */
function blockersOf(
  { workspace, hygiene, leaks, validation, jobs, serving, history, outputs }: Standing,
  selector: object,
): Findings {
  const active = jobs.filter((job) => !job.isFinished && !isMeantToStay(job, serving)).slice(0, JOBS_PER_CALL);
  const { failed, mismatched } = brokenExpectations(history, jobs);
  const staged = hygiene?.exposedSecrets.filter(({ state }) => state === 'staged').map(({ path }) => path) ?? [];
  const unverified = outputs?.files.filter(({ status }) => status !== 'verified').map(({ path }) => path) ?? [];
  return [
    Boolean(workspace?.counts.conflicted) && {
      code: 'workspace_conflicts',
      calls: [recovery('git_status', { ...selector })],
    },
    active.length > 0 && {
      code: 'blocking_active_jobs',
      note: 'Wait for the running jobs, or end them with stop_job.',
      calls: [continuation('observe_jobs', { items: active.map(({ id }) => ({ job_id: id })), ...UNTIL_ALL_END })],
    },
    validation.blocking && { code: 'validation_failed' },
    failed.length > 0 && {
      code: 'unexpected_tool_failures',
      note: `These assertions last failed; rerun each under its assertion_name: ${list(failed)}.`,
    },
    mismatched.length > 0 && {
      code: 'expectation_mismatches',
      note: `These did not fail as expected; rerun each with the right expectation: ${list(mismatched)}.`,
    },
    staged.length > 0 && {
      code: 'sensitive_path_risk',
      note: `Secret-like files are staged for commit: ${list(staged)}.`,
    },
    leaks && leaks.total > 0 && { code: 'secret_exposed', note: aboutLeaks(leaks) },
    unverified.length > 0 && {
      code: 'task_outputs_unverified',
      note: `These outputs are missing or unreadable: ${list(unverified)}.`,
    },
  ];
}

/** A server or a watcher never ends. Whatever it writes later makes the verdict stale. */
function isMeantToStay({ id, purpose, summary }: Job, serving: string[] = []): boolean {
  return purpose !== 'validation' && purpose !== 'test' && (serving.includes(id) || STAYS_UP.test(summary));
}

function aboutLeaks({ leaks, total }: Leaks): string {
  const named = leaks.slice(0, LEAKS_NAMED).map((leak) => describeLeak({ ...leak, path: clip(leak.path, 120) }));
  const more = total > named.length ? `; and ${total - named.length} more` : '';
  const remedy = leaks.some(({ state }) => state === 'committed')
    ? 'Remove them and rewrite those commits, since a later commit leaves them in history. Tell the user of any that was pushed.'
    : `Remove them${leaks.some(({ state }) => state === 'staged') ? ', from the index too' : ''}.`;
  return `Secrets are exposed: ${named.join('; ')}${more}. ${remedy} If they are not real, only the user can say so, by accepting the work in the console.`;
}

/** What keeps the work from being proven. */
function gapsOf({
  workspace,
  changes,
  unobserved,
  review,
  validation,
  outputs,
  sourceMoved,
  workflow,
}: Standing): Findings {
  return [
    sourceMoved && {
      code: 'snapshot_changed',
      note: 'The source changed during this call. Call again once it is still.',
    },
    ...validation.reasonCodes.map((code) => ({ code })),
    unobserved !== undefined && { code: 'source_unproven', note: unobserved },
    changes && changes.baseline.state !== 'exact' && { code: 'source_unproven', note: changes.baseline.reason },
    workspace?.status === 'unavailable' &&
      workspace.isRepository && {
        code: 'source_unproven',
        note: `Without Git, source cannot be told from the rest. ${workspace.reason ?? ''}`,
      },
    review && !review.reviewed && { code: 'review_missing', calls: review.nextCall && [review.nextCall] },
    outputs?.files.some(({ status }) => status !== 'verified') && { code: 'outputs_unverified' },
    outputs?.historical && {
      code: 'outputs_historical',
      note: 'The outputs were verified earlier, not as they are now. Finish again with them.',
    },
    workflow && {
      code: 'workflow_unfinished',
      calls: workflow.next && [workflow.next],
      note:
        workflow.session_index &&
        `Take the run ${workflow.session_index} of ${workflow.id} to its end with next_activity.`,
    },
  ];
}

/** Worth telling the user, and no obstacle. */
function cautionsOf({ workspace, hygiene }: Standing): Findings {
  return [
    Boolean(workspace?.totalPaths) && { code: 'workspace_dirty' },
    Boolean(hygiene?.total) && { code: 'workspace_hygiene_findings' },
  ];
}

function present(findings: Findings): Finding[] {
  return findings.filter((finding) => typeof finding === 'object');
}

function codes(findings: Finding[]): string[] {
  return [...new Set(findings.map(({ code }) => code))];
}

function list(names: string[]): string {
  return clip(names.join('; '), 300);
}
