import {
  type Departure,
  type FollowUp,
  type JudgedCheck,
  type Judgement,
  type Names,
  checkLabel,
  clip,
  continuation,
  howToDeclare,
  recovery,
} from '@farhand/protocol';
import { z } from 'zod';
import type { ValidationRun } from './evidence.js';
import { failedAsExpected } from './failures.js';

const MAX_LISTED = 20;
const NAMED = 5;
export const MEND_FIRST = 'Mend what failed before you run it again. If it cannot pass here, tell the user why.';

export const NeededCheck = z.object({
  check: z.string(),
  standing: z.enum(['passed', 'failed', 'running', 'stale', 'unproven', 'zero_tests', 'not_run', 'not_compared']),
  job_id: z.string().optional(),
});
export type NeededCheck = z.infer<typeof NeededCheck>;

/** What comparing runs has shown, as results give it. */
export const Comparison = z.object({
  new_failures: z.array(z.string()).optional(),
  failing_before: z.array(z.string()).optional(),
  tests_changed: z.array(z.string()).optional(),
  for_reviewer: z.array(z.string()).optional(),
});
export type Comparison = z.infer<typeof Comparison>;

export type ValidationReason =
  | 'validation_not_run'
  | 'validation_failed'
  | 'validation_stale'
  | 'source_unproven'
  | 'zero_tests'
  | 'tests_changed'
  | 'checks_changed';

export interface ValidationAssessment {
  isUnchanged: boolean;
  /** Those still open come first. The list is cut, but the reason codes cover them all. */
  needed: NeededCheck[];
  everyNeeded: NeededCheck[];
  /** A failure stands that the session may have caused. */
  blocking: boolean;
  /** Empty when validation has no objection. */
  reasonCodes: ValidationReason[];
  comparison: Comparison;
  /** With the name of whoever has cleared each. */
  departures: (Departure & { clearedBy?: string })[];
  /** The ids of the jobs on which this rests. */
  evidenceRefs: string[];
  nextCalls: FollowUp[];
  /** What no ready call can mend. */
  notes: string[];
}

export interface Facts {
  /** Oldest first. */
  runs: ValidationRun[];
  /** The unresolved ones, in the order of `judgement.others`. */
  failures: ValidationRun[];
  judgement: Judgement;
  current: string | undefined;
  /** From a departure's key to the person who cleared it. */
  cleared: Map<string, string>;
}

const REASONS: Record<NeededCheck['standing'], ValidationReason[]> = {
  passed: [],
  failed: ['validation_failed'],
  running: ['validation_not_run'],
  not_run: ['validation_not_run'],
  not_compared: ['validation_not_run'],
  stale: ['validation_stale'],
  unproven: ['source_unproven'],
  zero_tests: ['zero_tests'],
};

/** Joins the runner's comparison of runs with the session's own record. `selector` goes into each ready call. */
export function assess(facts: Facts, selector: object): ValidationAssessment {
  const { runs, failures, judgement, current, cleared } = facts;
  const needed = judgement.needed.map((judged) => standingOf(judged, runs, current));
  const open = needed.filter(({ standing }) => standing !== 'passed');
  const { blockers, stale } = weighOthers(facts);
  const departures = judgement.departures.map((departure) => ({ ...departure, clearedBy: cleared.get(departure.key) }));
  const waiting = departures.filter(({ clearedBy }) => clearedBy === undefined);

  const reasons = new Set(open.flatMap(({ standing }) => REASONS[standing]));
  if (blockers.length > 0) reasons.add('validation_failed');
  if (stale.length > 0) reasons.add('validation_stale');
  if (judgement.uncovered.count > 0 || judgement.doubt) reasons.add('source_unproven');
  for (const { kind } of waiting) reasons.add(kind === 'tests' ? 'tests_changed' : 'checks_changed');

  const wasExpected = ({ check, job_id }: NeededCheck): boolean =>
    runs.some((run) => run.jobId === job_id && run.subject === check && failedAsExpected(run));
  const running = open.find(({ standing }) => standing === 'running');
  const canRerun = judgement.needed.some(({ standing }) =>
    ['failed', 'unproven', 'zero_tests', 'unavailable'].includes(standing),
  );
  const call = running || isDue(judgement) ? continuation : canRerun ? recovery : undefined;
  const refs = [...blockers.map(({ jobId }) => jobId), ...needed.flatMap(({ job_id }) => job_id ?? [])];
  const old = failures.filter(({ check, source }, at) => check && source === current && judgement.others[at] === 'old');
  const excused = failures.filter(
    ({ check, source }, at) => !check && source === current && judgement.others[at] === 'old',
  );
  const commands = clip(excused.map(({ command }) => command).join('; '), 200);
  const remarks = [
    ...judgement.remarks,
    ...(commands ? [`Failed, and does not pass on the opening source either: ${commands}.`] : []),
  ];
  return {
    isUnchanged: judgement.isUnchanged,
    needed: [...new Set([...open, ...needed])].slice(0, MAX_LISTED),
    everyNeeded: [...new Set([...open, ...needed])],
    blocking: blockers.length > 0 || open.some((check) => check.standing === 'failed' && !wasExpected(check)),
    reasonCodes: [...reasons],
    comparison: {
      new_failures: joined(judgement.needed.map(({ newFailures }) => newFailures)),
      failing_before: joined([
        ...judgement.needed.map(({ failingBefore }) => failingBefore),
        ...old.filter(({ selection }) => !selection).map(({ subject }) => ({ names: [subject], count: 1 })),
      ]),
      tests_changed: joined(waiting.map(({ tests }) => tests)),
      for_reviewer: remarks.length > 0 ? remarks : undefined,
    },
    departures,
    evidenceRefs: [...new Set(refs)].slice(0, MAX_LISTED),
    nextCalls: call ? [call('project_validate', { ...selector, job_id: running?.job_id })] : [],
    notes: notesOn(judgement, blockers, waiting),
  };
}

/** Whether a run would settle more of the verdict. */
export function isDue({ needed, others }: Judgement): boolean {
  return needed.some((check) => check.isDue) || others.includes('due');
}

/** The runner knows the runs on this source. Only the session's record shows that there were others. */
function standingOf({ check: id, standing, jobId }: JudgedCheck, runs: ValidationRun[], current?: string): NeededCheck {
  const check = checkLabel(id);
  const whole = runs.filter(({ subject, selection }) => subject === check && !selection);
  const running = whole.findLast(({ outcome, source }) => outcome === 'running' && (source ?? current) === current);
  if (running && standing !== 'passed') return { check, standing: 'running', job_id: running.jobId };
  if (standing !== 'not_run')
    return { check, standing: standing === 'unavailable' ? 'not_run' : standing, job_id: jobId };
  const latest = whole.findLast(({ outcome }) => ['passed', 'failed', 'zero_tests'].includes(outcome));
  if (!latest || (latest.proven && latest.source === current)) return { check, standing };
  return { check, standing: latest.proven ? 'stale' : 'unproven', job_id: latest.jobId };
}

/** A failure on this source counts against the session until a run shows that it is old. */
function weighOthers({ failures, judgement, current }: Facts): { blockers: ValidationRun[]; stale: ValidationRun[] } {
  const { others, isUnchanged } = judgement;
  if (isUnchanged) return { blockers: failures.filter(({ check, source }) => check && source === current), stale: [] };
  const standingAt = (at: number): string => others[at] ?? 'unknown';
  return {
    blockers: failures.filter(({ source }, at) =>
      standingAt(at) === 'due' ? source === current : ['blocks', 'unknown'].includes(standingAt(at)),
    ),
    stale: failures.filter(({ source }, at) => standingAt(at) === 'due' && source !== current),
  };
}

function notesOn(judgement: Judgement, blockers: ValidationRun[], waiting: Departure[]): string[] {
  const { needed, uncovered, unaccepted, doubt, hasMoreToTell, isUnchanged } = judgement;
  const list = (names: string[], count = names.length): string =>
    clip(names.slice(0, NAMED).join('; '), 400) + (count > NAMED ? `; and ${count - NAMED} more` : '');
  const checks = waiting.flatMap(({ kind, subject }) => (kind === 'check' ? subject : []));
  const commands = [
    ...new Set(blockers.map(({ command, selection }) => clip([command, selection?.filter].join(' ').trim(), 80))),
  ];
  const notes = [
    doubt,
    ...needed.flatMap(({ note }) => note ?? []).slice(0, NAMED),
    unaccepted &&
      `An earlier session left changes that nobody has accepted: ${list(unaccepted.names, unaccepted.count)}. ${isUnchanged ? 'This verdict does not vouch for them.' : 'They count as part of this work.'}`,
    waiting.some(({ kind }) => kind === 'tests') &&
      'The tests in tests_changed no longer pass as they first stood. If the task calls for that, tell the user, who confirms it on the review page.',
    checks.length > 0 && `A person must judge these changes to the checks themselves: ${list(checks)}.`,
    uncovered.count > 0 &&
      `No check covers ${list(uncovered.names.slice(0, 3), uncovered.count)}. ${howToDeclare()}. Or tell the user so.`,
    commands.length > 0 &&
      !isDue(judgement) &&
      `Rerun these until they pass, unchanged or under the same assertion_name: ${list(commands)}.`,
    needed.some(({ standing, isDue: isOpen }) => standing === 'failed' && !isOpen) && MEND_FIRST,
    hasMoreToTell &&
      !isDue(judgement) &&
      'project_validate with no action also shows whether the new tests fail without the change.',
  ];
  return [...new Set(notes.filter((note) => typeof note === 'string'))];
}

function joined(lists: (Names | undefined)[]): string[] | undefined {
  const all = lists.flatMap((list) => list?.names ?? []);
  const names = [...new Set(all)].slice(0, 2 * NAMED);
  const more = lists.reduce((sum, list) => sum + (list?.count ?? 0), 0) - all.length + new Set(all).size - names.length;
  return names.length > 0 ? [...names, ...(more > 0 ? [`and ${more} more`] : [])] : undefined;
}
