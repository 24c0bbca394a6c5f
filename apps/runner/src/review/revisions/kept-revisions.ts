import { ChosenFiles, DomainError, OfRevision } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import type { ProjectRequest } from '../../connection/handles.js';
import type { Change } from '../../git/changes.js';
import { shown } from '../../git/raw-path.js';
import { filterInTurns } from '../../pacing/turns.js';
import type { Difference } from '../../snapshots/object-store.js';
import type { KeptRevision } from '../../snapshots/project-snapshots.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { Comparisons } from '../diffs/comparisons.js';

/** The snapshots behind revisions, which outlast their sessions and whatever becomes of the folder. */
@Injectable()
export class KeptRevisions {
  constructor(
    private readonly comparisons: Comparisons,
    private readonly store: SnapshotStore,
  ) {}

  /** Rejects with `snapshot_changed` unless the source is at that fingerprint. */
  async keep(
    { sessionId, fingerprint }: OfRevision,
    request: ProjectRequest,
  ): Promise<{ kept: KeptRevision; changes: Change[] }> {
    const {
      changes,
      baseline,
      fingerprint: tree,
    } = await this.comparisons.compare({ kind: 'session', sessionId }, request);
    if (tree !== fingerprint || baseline?.tree === undefined)
      throw new DomainError('snapshot_changed', 'The source changed while its revision was being made.', 'Retry.');
    const { tree: base, head, branch } = baseline;
    const withheld = changes.flatMap(({ before, after, notice }) => (notice ? [before.path, after.path] : []));
    const snapshots = this.store.of(request.project);
    const openedAt = await snapshots.baselines.timeOf(sessionId);
    return { changes, kept: await snapshots.keepRevision({ sessionId, base, tree, head, branch, openedAt, withheld }) };
  }

  /** Under the first stored format, only accepted work was kept. The rest can be had while the folder still holds it. */
  async find(revision: OfRevision, request: ProjectRequest): Promise<KeptRevision> {
    const { sessionId, fingerprint } = revision;
    const snapshots = this.store.of(request.project);
    const kept = await snapshots.findRevision(sessionId, fingerprint);
    if (kept) return kept;
    const accepted = await snapshots.accepted.get(sessionId);
    if (accepted?.tree === fingerprint) {
      const paths = new Set(accepted.paths);
      const changed = (await snapshots.objects.differences(accepted.base, fingerprint)).map(({ after }) => after.path);
      return snapshots.keepRevision({
        ...accepted,
        openedAt: accepted.at,
        withheld: changed.filter((path) => !paths.has(path)),
      });
    }
    try {
      return (await this.keep(revision, request)).kept;
    } catch (error) {
      if (!(error instanceof DomainError) || !['snapshot_changed', 'baseline_missing'].includes(error.kind))
        throw error;
      throw new DomainError(
        'commit_refused',
        "The runner no longer keeps this revision's files.",
        'Make a new revision.',
      );
    }
  }

  /** The changes that a person chose, without renames. */
  async chosen(choice: ChosenFiles, request: ProjectRequest): Promise<{ kept: KeptRevision; changes: Difference[] }> {
    const { project } = request;
    const kept = await this.find(choice, request);
    const leftOut = new Set(choice.leftOut);
    const all = await this.store.of(project).objects.differences(kept.base, kept.tree);
    const changes = await filterInTurns(
      [...all],
      ({ after }) => !leftOut.has(shown(after.path)) && !project.secrets.hides(shown(after.path)),
    );
    return { kept, changes };
  }
}
