import {
  type Baseline,
  DomainError,
  type InputOf,
  type SessionChanges,
  errorMessage,
  openBaseline,
  releaseBaseline,
  sessionChanges,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { UndoStore } from '../edits/undo/undo-store.js';
import { Git } from '../git/git.js';
import { headOf } from '../git/repository.js';
import type { Project } from '../projects/project.js';
import { SnapshotStore } from './snapshot-store.js';
import type { Snapshot } from './source-index.js';
import { CLOCK_TICK_MS, survey } from './survey.js';

const NEVER_TAKEN: Baseline = {
  state: 'missing',
  reason: 'The runner holds no snapshot from the start of this session.',
};
const INTERRUPTED: Baseline = { state: 'missing', reason: 'The runner stopped while it took the opening snapshot.' };
const LATE = "The opening snapshot took so long that it may hold some of the session's own changes.";

export const LARGE_PROJECT_FILES = 10_000;
/** For an answer to get through a server on the same machine. */
const ANSWER_MS = 25;

/** The snapshot that each session began with. */
@Injectable()
export class Baselines {
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly urgent = new WeakMap<Project, Promise<unknown>>();

  constructor(
    private readonly store: SnapshotStore,
    private readonly config: RunnerConfig,
  ) {}

  /** Waits for one that is still being taken. */
  async of(project: Project, sessionId: string): Promise<Baseline> {
    await this.underWay.get(sessionId);
    const { version, ...baseline } = (await this.store.of(project).baselines.get(sessionId)) ?? {
      ...NEVER_TAKEN,
      version: 1,
    };
    return baseline;
  }

  /** For work that a caller waits for. In a large project, a snapshot taken beside it would double its time. */
  yieldTo(project: Project, work: Promise<unknown>): void {
    this.urgent.set(
      project,
      Promise.allSettled([work]).then(() => sleep(ANSWER_MS)),
    );
  }

  @Handles(openBaseline)
  open({ sessionId }: InputOf<typeof openBaseline>, { project }: ProjectRequest): Record<string, never> {
    if (this.underWay.has(sessionId)) return {};
    const holdMs = this.config.settings.snapshots.baseline_hold_secs * 1000;
    const taking = this.take(project, sessionId, Date.now() + holdMs)
      // Not even the failure could be recorded, so the baseline reads as missing.
      .catch(() => undefined)
      .finally(() => this.underWay.delete(sessionId));
    this.underWay.set(sessionId, taking);
    project.holdWrites(Promise.race([taking, sleep(holdMs, undefined, { ref: false })]));
    return {};
  }

  @Handles(releaseBaseline)
  async release(
    { sessionId }: InputOf<typeof releaseBaseline>,
    { project }: ProjectRequest,
  ): Promise<Record<string, never>> {
    await this.underWay.get(sessionId);
    await this.store.of(project).baselines.delete(sessionId);
    await new UndoStore(project, sessionId).close();
    return {};
  }

  @Handles(sessionChanges)
  async changes(
    { sessionId, maxFiles }: InputOf<typeof sessionChanges>,
    { project, signal }: ProjectRequest,
  ): Promise<SessionChanges> {
    const baseline = await this.of(project, sessionId);
    const fingerprint = await this.store.fingerprint(project);
    const { tree = fingerprint } = baseline;
    return { fingerprint, baseline, ...(await this.store.changes(project, tree, fingerprint, maxFiles, signal)) };
  }

  private async take(project: Project, sessionId: string, heldUntil: number): Promise<void> {
    const snapshots = this.store.of(project);
    if (await snapshots.baselines.get(sessionId)) return;
    const save = (baseline: Baseline): Promise<void> => snapshots.baselines.put(sessionId, { version: 1, ...baseline });
    // Recorded first, so that a request repeated after a crash cannot pass later source off as the opening one.
    await save(INTERRUPTED);
    let head: string | undefined;
    try {
      if (snapshots.fileCount > LARGE_PROJECT_FILES) await this.urgent.get(project);
      head = await headOf(new Git(project.root));
      await snapshots.keep(async (snapshot) => {
        const exact = await predates(project, snapshot, heldUntil);
        await save({ tree: snapshot.tree, head, ...(exact ? { state: 'exact' } : { state: 'inexact', reason: LATE }) });
      });
    } catch (error) {
      await save({
        state: 'missing',
        head,
        reason: error instanceof DomainError ? error.explanation : errorMessage(error),
      });
    }
  }
}

/** Whether a snapshot holds nothing written after `time`, although reading its files may have taken longer. */
async function predates({ root }: Project, { surveyedAt, read }: Snapshot, time: number): Promise<boolean> {
  if (Date.now() < time) return true;
  if (surveyedAt >= time) return false;
  const files = await survey(root, read);
  return files.length === read.length && files.every(({ stats }) => stats.ctimeMs < time - CLOCK_TICK_MS);
}
