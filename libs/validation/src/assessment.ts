import {
  type CheckId,
  type CheckNeeds,
  type FollowUp,
  checkLabel,
  clip,
  continuation,
  isAction,
  recovery,
} from '@farhand/protocol';
import { z } from 'zod';
import type { Evidence } from './evidence.js';
import { unresolvedFailures } from './failures.js';

const MAX_CALLS = 8;
const MAX_LISTED = 20;

export const NeededCheck = z.object({
  check: z.string(),
  standing: z.enum(['passed', 'failed', 'running', 'stale', 'unproven', 'zero_tests', 'not_run']),
  job_id: z.string().optional(),
});
export type NeededCheck = z.infer<typeof NeededCheck>;

export type ValidationReason =
  'validation_not_run' | 'validation_failed' | 'validation_stale' | 'source_unproven' | 'zero_tests' | 'checks_changed';

export interface ValidationAssessment {
  /** Those still open come first. The list is cut, but the reason codes cover them all. */
  needed: NeededCheck[];
  /** An unresolved failure stands. */
  blocking: boolean;
  /** Empty when validation has no objection. */
  reasonCodes: ValidationReason[];
  /** The ids of the jobs on which this rests. */
  evidenceRefs: string[];
  nextCalls: FollowUp[];
  /** What no ready call can mend. */
  notes: string[];
}

const REASONS: Record<NeededCheck['standing'], ValidationReason[]> = {
  passed: [],
  failed: ['validation_failed'],
  running: ['validation_not_run'],
  not_run: ['validation_not_run'],
  stale: ['validation_stale'],
  unproven: ['source_unproven'],
  zero_tests: ['zero_tests'],
};

/** Weighs a session's runs, oldest first, against what its changes call for. `selector` goes into each ready call. */
export function assess(
  runs: Evidence[],
  needs: CheckNeeds,
  current: string | undefined,
  selector: object,
): ValidationAssessment {
  const gone = new Set(needs.gone.map(checkLabel));
  const failures = unresolvedFailures(runs, current).filter(({ subject }) => !gone.has(subject));
  const needed = needs.needed.map((id) => ({ id, ...standingOf(checkLabel(id), runs, failures, current) }));
  const open = needed.filter(({ standing }) => standing !== 'passed');

  const reasons = new Set(open.flatMap(({ standing }) => REASONS[standing]));
  if (failures.length > 0) reasons.add('validation_failed');
  if (needs.uncovered.count > 0 || needs.doubt) reasons.add('source_unproven');
  if (needs.changed.length > 0) reasons.add('checks_changed');

  // The whole check resolves any failure of a part of it, but not one under other build options.
  const rerunnable = failures.flatMap(({ check, selection }) => (check && !selection?.options ? [{ id: check }] : []));
  const calls = new Map<string, Record<string, unknown>>();
  for (const { id } of rerunnable) calls.set(checkLabel(id), argumentsFor(id));
  for (const { id, check, standing, job_id } of open)
    calls.set(check, standing === 'running' ? { job_id } : argumentsFor(id));

  // Run again with nothing changed, these would only end the same way.
  const settled = new Set([
    ...failures.filter(({ source }) => source === current).map(({ subject }) => subject),
    ...open.filter(({ standing }) => standing === 'failed' || standing === 'zero_tests').map(({ check }) => check),
  ]);
  for (const { check, standing } of open) if (standing === 'running') settled.delete(check);

  const refs = [...failures.map(({ jobId }) => jobId), ...needed.flatMap(({ job_id }) => job_id ?? [])];
  return {
    needed: [...new Set([...open, ...needed])].slice(0, MAX_LISTED).map(({ id, ...shown }) => shown),
    blocking: failures.length > 0,
    reasonCodes: [...reasons],
    evidenceRefs: [...new Set(refs)].slice(0, MAX_LISTED),
    nextCalls: [...calls]
      .slice(0, MAX_CALLS)
      .map(([check, args]) =>
        (settled.has(check) ? recovery : continuation)('project_validate', { ...selector, ...args }),
      ),
    notes: notesOn(needs, failures, open),
  };
}

function standingOf(check: string, runs: Evidence[], failures: Evidence[], current: string | undefined): NeededCheck {
  const stands = (standing: NeededCheck['standing'], run?: Evidence): NeededCheck => ({
    check,
    standing,
    job_id: run?.jobId,
  });
  const whole = runs.filter(({ subject, selection }) => subject === check && !selection);
  const concluded = whole.filter(({ outcome }) => ['passed', 'failed', 'zero_tests'].includes(outcome));
  const exact = concluded.findLast(({ proven, source }) => proven && source === current);
  const failure = failures.findLast(({ subject, source }) => subject === check && source === current);
  const running = whole.findLast(({ outcome, source }) => outcome === 'running' && (source ?? current) === current);

  if (exact?.outcome === 'passed' && !failure) return stands('passed', exact);
  if (running) return stands('running', running);
  if (failure) return stands('failed', failure);
  if (exact) return stands(exact.outcome === 'failed' ? 'failed' : 'zero_tests', exact);
  const latest = concluded.at(-1);
  return stands(latest ? (latest.proven ? 'stale' : 'unproven') : 'not_run', latest);
}

function argumentsFor({ action, adapter, dir }: CheckId): Record<string, unknown> {
  return { [isAction(action) ? 'action' : 'check']: action, adapter, cwd: dir === '.' ? undefined : dir };
}

function notesOn({ changed, uncovered, doubt }: CheckNeeds, failures: Evidence[], open: NeededCheck[]): string[] {
  const list = (items: string[], count = items.length): string =>
    clip(items.slice(0, 5).join('; '), 400) + (count > 5 ? `; and ${count - 5} more` : '');
  const manual = failures.filter(({ check, selection }) => !check || selection?.options);
  const commands = [...new Set(manual.map(({ command }) => clip(command, 80)))];
  const notes = [
    doubt,
    changed.length > 0 && `A person must judge these changes to the checks themselves: ${list(changed)}.`,
    uncovered.count > 0 &&
      `No check covers ${list(uncovered.paths, uncovered.count)}. Tell the user that these changes are untested.`,
    commands.length > 0 &&
      `Rerun these until they pass, unchanged or under the same assertion_name: ${list(commands)}.`,
    open.some(({ standing }) => standing === 'failed') &&
      'Mend what failed before you run it again. If it cannot pass here, tell the user why.',
    open.some(({ standing }) => standing === 'unproven') &&
      'Files changed while a check ran. If the check writes them, add them to .gitignore.',
  ];
  return notes.filter((note) => typeof note === 'string');
}
