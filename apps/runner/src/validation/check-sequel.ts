import { Injectable } from '@nestjs/common';
import { join } from 'node:path';
import { z } from 'zod';
import { removeTree } from '../files/remove-tree.js';
import type { Ending } from '../jobs/active-job.js';
import { JobFiles } from '../jobs/job-files.js';
import type { JobOrder } from '../jobs/job-order.js';
import { JobQueue } from '../jobs/job-queue.js';
import { JobStages, type Stage } from '../jobs/job-stages.js';
import type { Project } from '../projects/project.js';
import { Baselines } from '../snapshots/baselines.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { type Circumstances, RunResult } from './comparing/run.js';
import { RunStore } from './comparing/run-store.js';
import { Scopes } from './comparing/scope.js';
import { Surroundings } from './comparing/surroundings.js';
import { DETAILS_FILE, SOURCE_FOLDER } from './driver/plan.js';
import { buildsFor } from './planner.js';
import type { StageNotes } from './stage-notes.js';
import { StagePlanner } from './stage-planner.js';

const MAX_DETAILS_BYTES = 128 * 1024 * 1024;
const HUNG: RunResult = {
  outcome: 'failed',
  problem: 'It ran out of time. Raise timeout_secs.',
  partial: true,
  tests: [],
  errors: [],
};

/** Keeps what each stage of a check found, and has the job go on while the verdict needs more. */
@Injectable()
export class CheckSequel {
  constructor(
    stages: JobStages,
    private readonly queue: JobQueue,
    private readonly files: JobFiles,
    private readonly baselines: Baselines,
    private readonly snapshots: SnapshotStore,
    private readonly scopes: Scopes,
    private readonly surroundings: Surroundings,
    private readonly runs: RunStore,
    private readonly planner: StagePlanner,
  ) {
    stages.sequel = (project, order, ending) => this.after(project, order, ending);
  }

  private async after(project: Project, order: JobOrder, ending: Ending): Promise<Stage | undefined> {
    const { jobId, stage, owner, stopRequested } = order;
    const notes = stage?.notes as StageNotes;
    try {
      const sessionId = owner?.sessionId ?? notes.course?.history.sessionId;
      if (sessionId !== undefined) await this.record(project, order, ending, sessionId);
    } finally {
      await removeTree(join(this.files.scratchDir(jobId, stage?.index), SOURCE_FOLDER));
    }
    const hasRun = ending.exitCode !== undefined && ending.status !== 'stopped';
    if (!notes.course || stopRequested || !hasRun) return undefined;
    const tree = await this.snapshots.fingerprint(project);
    // Someone is still at work, so whatever ran next would be out of date too.
    if (notes.view && notes.view.folder !== tree) return undefined;
    return this.planner.next(project, jobId, notes.course, tree);
  }

  private async record(project: Project, order: JobOrder, ending: Ending, sessionId: string): Promise<void> {
    const { jobId, sourceBefore, stillness } = order;
    const { place, steps, view, course } = notesOf(order.stage);
    const job = this.queue.underWayIn(project).find(({ id }) => id === jobId);
    if (!view && stillness && !job?.hadCompany)
      this.surroundings.noteCheck(project, stillness.since, ending.endedAt ?? 0);
    if (sourceBefore === undefined) return;
    if (!course?.history.candidate) await this.baselines.noteChanges(project, sessionId, sourceBefore);
    if (sourceBefore !== ending.sourceAfter || (view && view.folder !== sourceBefore)) return;

    const results = await this.resultsOf(order, ending);
    const around = view ? steps.map(() => view.around) : await this.aroundEach(project, sessionId, sourceBefore, steps);
    const obstructed = ending.obstacle !== undefined;
    for (const [at, { subject, parsed, isControl }] of steps.entries()) {
      const [result, circumstances] = [results[at], around[at]];
      if (!result || !circumstances) continue;
      const run = {
        ...result,
        jobId,
        sessionId,
        at: Date.now(),
        place,
        parsed,
        isControl,
        obstructed,
        around: circumstances,
      };
      await this.runs.add(project, subject, view?.tree ?? sourceBefore, run);
    }
    await this.runs.trim(project);
  }

  /** For each step that got to an end. A report that shows nothing wrong does not outweigh a job that did not end well. */
  private async resultsOf({ jobId, stage }: JobOrder, { status, exitCode }: Ending): Promise<RunResult[]> {
    const results = parseResults(await this.files.readScratch(jobId, DETAILS_FILE, MAX_DETAILS_BYTES, stage?.index));
    const { steps, view, place, course } = notesOf(stage);
    if (status === 'timed_out') {
      const isPresent = !view || (view.tree === (course?.history.candidate?.tree ?? view.folder) && place === 'view');
      const hung = {
        ...HUNG,
        outcome: isPresent ? 'failed' : 'interrupted',
        tests: results.at(-1)?.tests ?? [],
      } as const;
      return [...results.slice(0, -1), hung];
    }
    if (
      status === 'completed' ||
      (status === 'failed' && results.some(({ outcome }) => !['passed', 'zero_tests'].includes(outcome)))
    )
      return results;
    const problem = `It ended with code ${exitCode ?? ''} and no report. The job's log says why.`;
    return view && status === 'failed'
      ? steps.map(() => ({ outcome: 'unavailable', problem, tests: [], errors: [] }))
      : [];
  }

  private async aroundEach(
    project: Project,
    sessionId: string,
    tree: string,
    steps: StageNotes['steps'],
  ): Promise<Circumstances[]> {
    const { base, openedAt } = await this.baselines.baseOf(project, sessionId);
    if (base === undefined) return [];
    const scope = await this.scopes.of(project, base, tree, []);
    const { around } = await this.surroundings.survey(project, scope, sessionId, openedAt);
    const code = scope.changes.filter(({ role }) => role !== 'prose' && role !== 'test').map(({ path }) => path);
    return Promise.all(
      steps.map(async ({ check }) => {
        const builds = await buildsFor(project, this.scopes.sourceOf(project, tree), check);
        const isBuilt = builds.some(({ dir }) => code.some((path) => dir === '.' || path.startsWith(`${dir}/`)));
        return { ...around, mayBeStale: around.mayBeStale || isBuilt };
      }),
    );
  }
}

/** A driver that was killed may have left half a file, or none. */
function parseResults(json = ''): RunResult[] {
  try {
    return z.array(RunResult).parse(JSON.parse(json));
  } catch {
    return [];
  }
}

/** The queue keeps them for whoever planned the stage, and does not read them. */
function notesOf(stage: JobOrder['stage']): StageNotes {
  return stage?.notes as StageNotes;
}
