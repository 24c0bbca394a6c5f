import { Injectable } from '@nestjs/common';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { writeWhole } from '../files/write-whole.js';
import type { Project } from './project.js';

const FILE = 'last-use.json';
const STORED_PRECISION_MS = 5 * 60_000;

const Use = z.object({ root: z.string(), at: z.number() });

/** When each project was last asked for anything, which is what its caches and its worktree expire by. */
@Injectable()
export class LastUse {
  private readonly known = new Map<string, { at: number; storedAt: number }>();

  note({ stateDir, root }: Project): void {
    const at = Date.now();
    const storedAt = this.known.get(stateDir)?.storedAt ?? 0;
    const isStale = at - storedAt > STORED_PRECISION_MS;
    this.known.set(stateDir, { at, storedAt: isStale ? at : storedAt });
    if (!isStale) return;
    try {
      mkdirSync(stateDir, { recursive: true, mode: 0o700 });
      writeWhole(join(stateDir, FILE), JSON.stringify({ root, at }));
    } catch {
      // A full disk must not fail a call that only reads.
    }
  }

  /** For a project with no record, the count starts now. */
  of(project: Project): number {
    const at = this.known.get(project.stateDir)?.at ?? storedUse(project.stateDir)?.at;
    if (at === undefined) this.note(project);
    return at ?? Date.now();
  }
}

export function storedUse(stateDir: string): z.infer<typeof Use> | undefined {
  try {
    return Use.parse(JSON.parse(readFileSync(join(stateDir, FILE), 'utf8')));
  } catch {
    return undefined;
  }
}
