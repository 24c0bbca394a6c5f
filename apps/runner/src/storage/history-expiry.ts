import { DAY_MS, MAX_HELD_SESSIONS, OpaqueId, sessionsHeld } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { existsSync, lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Outbox } from '../connection/outbox.js';
import { sessionsOpenIn, undoFolder } from '../edits/undo/undo-folders.js';
import { entriesOf } from '../files/measure.js';
import type { Project } from '../projects/project.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { Notices } from './notices.js';
import { Trash } from './trash.js';

const CLOSED_UNDO_KEPT_MS = 30 * DAY_MS;
const CHECK_RUNS_KEPT_MS = 60 * DAY_MS;
const CROWDED_SHARE = 0.75;

/** Expires what the runner keeps of a project's past sessions: undo logs, snapshots and the results of checks. */
@Injectable()
export class HistoryExpiry {
  constructor(
    private readonly snapshots: SnapshotStore,
    private readonly outbox: Outbox,
    private readonly notices: Notices,
    private readonly trash: Trash,
  ) {}

  async expire(project: Project): Promise<void> {
    const { stateDir } = project;
    const open = await sessionsOpenIn(project);
    const closed = entriesOf(undoFolder(project)).filter((path) => !open.includes(basename(path)));
    await this.dropOlder(project, closed, CLOSED_UNDO_KEPT_MS);
    await this.dropOlder(project, entriesOf(join(stateDir, 'check-runs')), CHECK_RUNS_KEPT_MS);
    // A delivery removes its own folder, unless the runner is killed.
    await this.dropOlder(
      project,
      entriesOf(stateDir).filter((path) => basename(path).startsWith('delivery-')),
      DAY_MS,
    );
    await this.reportHeld(project, open);
    if (existsSync(project.root)) await this.expireSnapshots(project);
  }

  private async dropOlder(project: Project, paths: string[], keptMs: number): Promise<void> {
    const isOld = (path: string): boolean => changedAt(path) < Date.now() - keptMs;
    for (const path of paths) {
      if (!isOld(path)) continue;
      const drop = (): Promise<void> => {
        if (isOld(path)) this.trash.put(path);
        return Promise.resolve();
      };
      // No tool writes in a read-only project, so there is no turn to wait for.
      await (project.entry.allow_patch ? project.write(drop) : drop());
    }
  }

  /** Only the server knows which sessions are still open. It releases the others. */
  private async reportHeld(project: Project, withUndo: string[]): Promise<void> {
    const { baselines } = this.snapshots.of(project);
    const sessions: { id: string; idleMs: number }[] = [];
    for (const id of new Set([...withUndo, ...(await baselines.ids())])) {
      const idleMs = Date.now() - Math.max(changedAt(undoFolder(project, id)), await baselines.timeOf(id));
      if (idleMs > DAY_MS && OpaqueId.safeParse(id).success) sessions.push({ id, idleMs });
    }
    while (sessions.length > 0)
      this.outbox.emit(sessionsHeld, {
        localId: project.id,
        root: project.root,
        sessions: sessions.splice(0, MAX_HELD_SESSIONS),
      });
  }

  private async expireSnapshots(project: Project): Promise<void> {
    const dir = join(project.stateDir, 'snapshots');
    if ((await this.snapshots.of(project).expire()) < CROWDED_SHARE) this.notices.withdraw(dir);
    else
      this.notices.flag(
        dir,
        `The snapshot store of ${project.id} is nearly full. When it is, the oldest revisions can no longer be delivered. Delete checkpoints, close sessions, or raise snapshots.max_store_mb.`,
      );
  }
}

/** It looks no deeper than a folder's entries: an undo log's contents may be second names of files that still change. */
function changedAt(path: string): number {
  const times = [path, ...entriesOf(path)].map((one) => lstatSync(one, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  return times.reduce((latest, time) => Math.max(latest, time));
}
