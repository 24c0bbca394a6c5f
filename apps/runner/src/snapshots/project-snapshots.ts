import { Baseline, Checkpoint, DAY_MS, DomainError, errorMessage } from '@farhand/protocol';
import { Logger } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { SnapshotSettings } from '../config/snapshot-settings.js';
import type { RawPath } from '../git/raw-path.js';
import type { Project } from '../projects/project.js';
import { CheckOutputs } from './check-outputs.js';
import { Installation } from './installations.js';
import { ObjectStore, type TreeEntry } from './object-store.js';
import { Records } from './records.js';
import { MB, type Snapshot, SourceIndex } from './source-index.js';

const BaselineRecord = Baseline.extend({ version: z.literal(1) });
const TrailRecord = z.object({
  version: z.literal(1),
  sessionId: z.string(),
  /** For a session that took over unaccepted work, this and `installations` are those of the session that began it. */
  openedAt: z.number(),
  /** The source against which the session's work is judged. */
  base: z.string(),
  /** Its changed files, by raw path and blob, when it was last checked or judged. */
  seen: z.array(z.tuple([z.string(), z.string()])),
  installations: z.array(Installation),
});
export type Trail = z.infer<typeof TrailRecord>;
const CheckpointRecord = Checkpoint.extend({ version: z.literal(1) });
const AcceptedRecord = z.object({
  version: z.literal(1),
  sessionId: z.string(),
  base: z.string(),
  tree: z.string(),
  head: z.string().optional(),
  /** Raw paths. */
  paths: z.array(z.string()),
  at: z.int(),
});

const RevisionRecord = z.object({
  version: z.literal(1),
  sessionId: z.string(),
  base: z.string(),
  tree: z.string(),
  head: z.string().optional(),
  branch: z.string().optional(),
  openedAt: z.number(),
  /** The raw paths whose content came from a secret file. */
  withheld: z.array(z.string()),
  at: z.int(),
});
export type KeptRevision = z.infer<typeof RevisionRecord>;

function revisionId({ sessionId, tree }: Pick<KeptRevision, 'sessionId' | 'tree'>): string {
  return `${sessionId}-${tree}`;
}

/** As long as a server keeps a session by default. */
const REVIEWED_KEPT_MS = 60 * DAY_MS;
/** In a store that has room, what nothing holds stays this long, as a session may compare an earlier run's source. */
const UNHELD_KEPT_MS = 30 * DAY_MS;
/** Eviction spares this many of the latest snapshots, which requests in flight may be reading. */
const RECENT_SNAPSHOTS = 3;
/** And this many of the latest mixes of two snapshots. */
const RECENT_MIXES = 32;
/** Eviction runs each time that this share of the limit has been written. */
const EVICTION_STEP = 1 / 8;

/** One project's snapshots, and the records that keep some of them from eviction. */
export class ProjectSnapshots {
  readonly objects: ObjectStore;
  readonly baselines: Records<typeof BaselineRecord>;
  readonly checkpoints: Records<typeof CheckpointRecord>;
  /** What a person last accepted in each session. */
  readonly accepted: Records<typeof AcceptedRecord>;
  private readonly revisions: Records<typeof RevisionRecord>;
  /** What each session has changed, kept past its end until that is accepted, committed or gone. */
  readonly trails: Records<typeof TrailRecord>;
  /** When each session last started a command. */
  readonly activeAt = new Map<string, number>();
  readonly outputs: CheckOutputs;
  private readonly index: SourceIndex;
  private readonly turn = new Mutex();
  private waiting?: Promise<Snapshot>;
  private recent: string[] = [];
  private mixes: string[] = [];
  /** Unknown until the store is first measured. */
  private measuredBytes?: number;
  private bytesSince = 0;

  constructor(
    project: Project,
    private readonly settings: SnapshotSettings,
    private readonly closing: AbortSignal,
  ) {
    const dir = join(project.stateDir, 'snapshots');
    this.objects = new ObjectStore(join(dir, 'store-v1'), project.root, closing);
    this.baselines = new Records(join(dir, 'baselines'), BaselineRecord);
    this.checkpoints = new Records(join(dir, 'checkpoints'), CheckpointRecord);
    this.accepted = new Records(join(dir, 'accepted'), AcceptedRecord);
    this.revisions = new Records(join(dir, 'revisions'), RevisionRecord);
    this.trails = new Records(join(dir, 'trails'), TrailRecord);
    this.outputs = new CheckOutputs(dir, this.objects);
    this.index = new SourceIndex(this.objects, this.outputs, project.secrets, settings, closing);
  }

  /** Callers share an update only while it has not begun, since one under way may have passed their change. */
  take(): Promise<Snapshot> {
    return (this.waiting ??= this.turn.runExclusive(() => {
      this.waiting = undefined;
      return this.update();
    }));
  }

  /** Takes a snapshot for `record` to name in a baseline or a checkpoint, with no eviction in between. */
  keep<Result>(record: (snapshot: Snapshot) => Promise<Result>, { evenIfFull = false } = {}): Promise<Result> {
    return this.turn.runExclusive(async () => {
      const snapshot = await this.update();
      if (!evenIfFull) await this.requireRoom();
      return record(snapshot);
    });
  }

  /** As `ObjectStore.compose`, with no eviction between the writing of new blobs and their use. */
  mix(tree: string, entries: () => Promise<TreeEntry[]>): Promise<string> {
    return this.turn.runExclusive(async () => {
      const mix = await this.objects.compose(tree, await entries());
      this.mixes = [...new Set([mix, tree, ...this.mixes])].slice(0, RECENT_MIXES);
      return mix;
    });
  }

  /** Keeps a revision's snapshots from eviction, counting from now. */
  keepRevision(revision: Omit<KeptRevision, 'version' | 'at'>): Promise<KeptRevision> {
    return this.turn.runExclusive(async () => {
      const record = { ...revision, version: 1, at: Date.now() } as const;
      await this.revisions.put(revisionId(record), record);
      return record;
    });
  }

  findRevision(sessionId: string, tree: string): Promise<KeptRevision | undefined> {
    return this.revisions.get(revisionId({ sessionId, tree }));
  }

  /** Evicts what has long been held by nothing, however small the store is. Returns the share of its limit that is used. */
  expire(): Promise<number> {
    return this.turn.runExclusive(async () => {
      if (!existsSync(this.objects.dir)) return 0;
      await this.objects.prune(await this.heldTrees(), Date.now() - UNHELD_KEPT_MS);
      return (await this.shrinkTo(this.limit / 2)) / this.limit;
    });
  }

  get listedPaths(): ReadonlySet<RawPath> {
    return this.index.paths;
  }

  idle(): Promise<void> {
    return this.turn.runExclusive(() => undefined);
  }

  private get limit(): number {
    return this.settings.max_store_mb * MB;
  }

  private async update(): Promise<Snapshot> {
    const snapshot = await this.index.update();
    this.recent = [...new Set([snapshot.tree, ...this.recent])].slice(0, RECENT_SNAPSHOTS);
    this.bytesSince += snapshot.bytes;
    if (this.isEvictionDue()) void this.turn.runExclusive(() => this.evictIfDue());
    return snapshot;
  }

  private isEvictionDue(): boolean {
    return this.measuredBytes === undefined || this.bytesSince > this.limit * EVICTION_STEP;
  }

  private async evictIfDue(): Promise<void> {
    try {
      if (this.isEvictionDue()) await this.shrinkTo(this.limit / 2);
    } catch (error) {
      if (!this.closing.aborted) new Logger('Snapshots').warn(`Eviction failed: ${errorMessage(error)}`);
    }
  }

  private async requireRoom(): Promise<void> {
    if (this.measuredBytes !== undefined && this.measuredBytes + this.bytesSince <= this.limit) return;
    if ((await this.shrinkTo(this.limit)) <= this.limit) return;
    for (const { sessionId } of await this.trails.all())
      if (!(await this.baselines.get(sessionId))) await this.trails.delete(sessionId);
    if ((await this.shrinkTo(this.limit)) <= this.limit) return;
    const oldestFirst = (await this.revisions.all()).sort((a, b) => a.at - b.at);
    while (oldestFirst.length > 0) {
      for (const old of oldestFirst.splice(0, Math.ceil(oldestFirst.length / 2)))
        await this.revisions.delete(revisionId(old));
      if ((await this.shrinkTo(this.limit)) <= this.limit) return;
    }
    throw new DomainError(
      'snapshot_store_full',
      `Checkpoints and open sessions fill the project's snapshot store (${this.settings.max_store_mb} MB).`,
      'Delete checkpoints or close sessions, or ask the user to raise snapshots.max_store_mb.',
    );
  }

  /** Evicts all that may go if the store is larger than this, and returns its size. */
  private async shrinkTo(bytes: number): Promise<number> {
    this.bytesSince = 0;
    this.measuredBytes = await this.objects.bytesOnDisk();
    if (this.measuredBytes <= bytes) return this.measuredBytes;
    await this.objects.prune(await this.heldTrees());
    return (this.measuredBytes = await this.objects.bytesOnDisk());
  }

  /** It also deletes the records that have expired. */
  private async heldTrees(): Promise<string[]> {
    const records = [...(await this.baselines.all()), ...(await this.checkpoints.all())];
    const kept = [...this.recent, ...this.mixes, ...records.flatMap(({ tree }) => tree ?? [])];
    for (const { base } of await this.trails.all()) kept.push(base);
    for (const { sessionId, base, tree, at } of await this.accepted.all()) {
      if (at + REVIEWED_KEPT_MS > Date.now()) kept.push(base, tree);
      else await this.accepted.delete(sessionId);
    }
    for (const revision of await this.revisions.all()) {
      if (revision.at + REVIEWED_KEPT_MS > Date.now()) kept.push(revision.base, revision.tree);
      else await this.revisions.delete(revisionId(revision));
    }
    return kept;
  }
}
