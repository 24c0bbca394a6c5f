import {
  Baseline,
  DomainError,
  type InputOf,
  type SessionChanges,
  errorMessage,
  openBaseline,
  readUnaccepted,
  releaseBaseline,
  sessionChanges,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { UndoStore } from '../edits/undo/undo-store.js';
import { Git } from '../git/git.js';
import { shown } from '../git/raw-path.js';
import { currentBranch, headOf } from '../git/repository.js';
import type { Project } from '../projects/project.js';
import { listInstallations } from './installations.js';
import { SnapshotStore } from './snapshot-store.js';
import { isOlderThan } from './stillness.js';
import { findUnaccepted } from './unaccepted.js';

const NEVER_TAKEN: Baseline = {
  state: 'missing',
  reason: 'The runner holds no snapshot from the start of this session.',
};
const INTERRUPTED: Baseline = { state: 'missing', reason: 'The runner stopped while it took the opening snapshot.' };
const LATE = "The opening snapshot took so long that it may hold some of the session's own changes.";

const NAMED_PATHS = 5;
const NOTED_CHANGES = 5000;

export interface Base extends Pick<Baseline, 'unaccepted'> {
  /** Both are absent if the session has no opening snapshot. */
  opening?: string;
  base?: string;
  openedAt: number;
  /** False for a session that was opened under the first stored format. */
  hasTrail: boolean;
  doubt?: string;
}

/** The snapshot that each session began with. */
@Injectable()
export class Baselines {
  private readonly underWay = new Map<string, Promise<void>>();

  constructor(
    private readonly store: SnapshotStore,
    private readonly config: RunnerConfig,
  ) {}

  /** Waits for one that is still being taken. */
  async of(project: Project, sessionId: string): Promise<Baseline> {
    await this.underWay.get(sessionId);
    return Baseline.parse((await this.store.of(project).baselines.get(sessionId)) ?? NEVER_TAKEN);
  }

  /** What the session's work is judged against: its opening source, less what earlier sessions left unaccepted. */
  async baseOf(project: Project, sessionId: string): Promise<Base> {
    const { tree, reason, unaccepted } = await this.of(project, sessionId);
    const { trails, baselines } = this.store.of(project);
    const trail = await trails.get(sessionId);
    const { base, openedAt } = trail ?? { base: tree, openedAt: await baselines.timeOf(sessionId) };
    return { opening: tree, base, openedAt, hasTrail: trail !== undefined, unaccepted, doubt: reason };
  }

  /** Notes what a session has changed so far, for a later session that finds it unaccepted. */
  async noteChanges(project: Project, sessionId: string, tree: string): Promise<void> {
    const { trails, objects } = this.store.of(project);
    const trail = await trails.get(sessionId);
    if (!trail) return;
    const changes = (await objects.differences(trail.base, tree)).slice(0, NOTED_CHANGES);
    const seen = changes.map(({ after }): [string, string] => [after.path, after.id]);
    if (!isDeepStrictEqual(seen, trail.seen)) await trails.put(sessionId, { ...trail, seen });
  }

  /** An IDE may write the moment that it has the answer, so the answer waits for the snapshot. */
  @Handles(openBaseline)
  async open({ sessionId }: InputOf<typeof openBaseline>, { project }: ProjectRequest): Promise<Record<string, never>> {
    const holdMs = this.config.settings.snapshots.baseline_hold_secs * 1000;
    const taking =
      this.underWay.get(sessionId) ??
      this.take(project, sessionId, Date.now() + holdMs)
        // Not even the failure could be recorded, so the baseline reads as missing.
        .catch(() => undefined)
        .finally(() => this.underWay.delete(sessionId));
    this.underWay.set(sessionId, taking);
    const waiting = Promise.race([taking, sleep(holdMs, undefined, { ref: false })]);
    project.holdWrites(waiting);
    await waiting;
    return {};
  }

  @Handles(readUnaccepted)
  async unaccepted(
    { sessionId }: InputOf<typeof readUnaccepted>,
    { project }: ProjectRequest,
  ): Promise<Pick<Baseline, 'unaccepted'>> {
    return { unaccepted: (await this.store.of(project).baselines.get(sessionId))?.unaccepted };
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
    const openedAt = Date.now();
    const save = (baseline: Baseline): Promise<void> => snapshots.baselines.put(sessionId, { version: 1, ...baseline });
    // Recorded first, so that a request repeated after a crash cannot pass later source off as the opening one.
    await save(INTERRUPTED);
    let head: string | undefined;
    try {
      const git = new Git(project.root);
      head = await headOf(git);
      const branch = head && (await currentBranch(git));
      await snapshots.keep(async ({ tree }) => {
        const exact = Date.now() < heldUntil || (await isOlderThan(snapshots.objects, tree, heldUntil));
        const { files: earlier, origin } = await findUnaccepted(project, snapshots, tree);
        const base = await snapshots.objects.compose(tree, earlier);
        const start = origin ?? {
          openedAt,
          installations: await listInstallations(project.root, snapshots.listedPaths),
        };
        await snapshots.trails.put(sessionId, { ...start, version: 1, sessionId, base, seen: [] });
        const paths = earlier.map(({ path }) => shown(path)).sort();
        const unaccepted = paths.length > 0 ? { paths: paths.slice(0, NAMED_PATHS), count: paths.length } : undefined;
        await save({
          tree,
          head,
          branch,
          unaccepted,
          ...(exact ? { state: 'exact' } : { state: 'inexact', reason: LATE }),
        });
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
