import { type CheckId, type Command, type OtherFailure, type OtherStanding, checkLabel } from '@farhand/protocol';
import { join } from 'node:path';
import type { JobFiles } from '../../jobs/job-files.js';
import { RecordFile } from '../../jobs/supervisor/records.js';
import type { Step } from '../driver/plan.js';
import type { Trial } from './inquiry.js';
import { digestOf } from './focus.js';
import type { Run } from './run.js';
import type { Scope } from './scope.js';

/** How to run something again that is no needed check. */
export type Recipe = { step: Step } | { command: Command; cwd: string; timeoutSecs: number };

/** A check's own plan lies in its scratch folder, where the project's code can change it. */
export function stepsOfJob(files: JobFiles, jobId: string): RecordFile<Step[]> {
  return new RecordFile(join(files.dir(jobId), 'steps.json'));
}

/** Nothing once the job's files have expired. */
export function recipeOf(files: JobFiles, { jobId, step }: OtherFailure): Recipe | undefined {
  const planned = stepsOfJob(files, jobId).read()?.[step];
  return planned ? { step: { ...planned, declaredIn: undefined } } : files.recipe(jobId).read();
}

/** The name under which its runs are kept. */
export function subjectOf(recipe: Recipe): string {
  if ('command' in recipe) return `command ${digestOf([recipe.command, recipe.cwd])}`;
  const { check, selection } = recipe.step;
  return checkLabel(check) + (selection ? JSON.stringify(selection) : '');
}

/** A needed check answers for its own failures, and for those of a part of it on other source. */
export function isSpokenFor({ check, selection, source }: OtherFailure, { needed, gone, present }: Scope): boolean {
  const isSame = (other: CheckId): boolean => check !== undefined && checkLabel(other) === checkLabel(check);
  const isCovered = !selection || (!selection.options && source !== present);
  return gone.some(isSame) || (isCovered && needed.some((need) => isSame(need.check)));
}

/** Any other failure blocks only if it still fails, and passes on the opening source. */
export async function judgeOther(
  { source, passedOn }: OtherFailure,
  { base, present }: Pick<Scope, 'base' | 'present'>,
  runsOn: (tree: string) => Promise<Run[]>,
): Promise<{ standing: OtherStanding; due?: Trial }> {
  if (source === base || present === base) return { standing: 'old' };
  if (source !== present) {
    const now = (await runsOn(present)).at(-1);
    if (!now) return { standing: 'due', due: { purpose: 'present', tree: present, place: 'view' } };
    if (now.outcome === 'passed') return { standing: 'resolved' };
  }
  if (passedOn.includes(base)) return { standing: 'blocks' };
  const before = await runsOn(base);
  if (before.some(({ doubt }) => doubt !== undefined)) return { standing: 'unknown' };
  if (before.length === 0) return { standing: 'due', due: { purpose: 'opening', tree: base, place: 'bare' } };
  return { standing: before.some(({ outcome }) => outcome === 'passed') ? 'blocks' : 'old' };
}
