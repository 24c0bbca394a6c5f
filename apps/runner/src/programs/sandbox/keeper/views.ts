import { readlinkSync } from 'node:fs';
import type { Layout } from '../mounts.js';
import type { Namespaces } from './namespaces.js';
import { guard } from './view-guard.js';
import { View } from './view.js';

/** A job starts some time after it was planned, once the project's state has been saved. */
export const KEPT_MS = 10 * 60_000;

interface Kept {
  key: string;
  view: View;
  usedAt: number;
  stopGuard: () => void;
}

/** The views of one project's namespaces. */
export class Views {
  private kept: Kept[] = [];

  constructor(private readonly namespaces: Namespaces) {}

  /** One call at a time. */
  async with(layout: Layout): Promise<View> {
    const key = JSON.stringify(layout);
    let kept = this.kept.findLast((other) => other.key === key);
    if (!kept?.view.isIntact) {
      const view = await View.create(this.namespaces, layout);
      this.kept.push((kept = { key, view, usedAt: 0, stopGuard: guard(this.namespaces, view) }));
    }
    kept.usedAt = Date.now();
    return kept.view;
  }

  /** No further program will enter the views that were this job's alone. */
  disown(owner: string): void {
    for (const kept of this.kept) if (kept.view.layout.owner === owner) kept.usedAt = 0;
  }

  /** Lets go of those that no program is in, or is about to enter. */
  prune(): void {
    const old = this.kept.filter(({ usedAt }) => usedAt < Date.now() - KEPT_MS);
    if (old.length === 0) return;
    const inhabited = new Set(
      this.namespaces.processes().map((folder) => orNothing(() => readlinkSync(`${folder}/ns/mnt`))),
    );
    for (const kept of old) {
      if (inhabited.has(orNothing(() => kept.view.identity) ?? '')) kept.usedAt = Date.now();
      else {
        kept.stopGuard();
        kept.view.holder.release();
        this.kept = this.kept.filter((other) => other !== kept);
      }
    }
  }
}

/** A process may have just ended. */
function orNothing(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
