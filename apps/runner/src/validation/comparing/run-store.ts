import { LruCache, sha256Hex } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { inBatches } from '../../pacing/batches.js';
import type { Project } from '../../projects/project.js';
import { Records } from '../../snapshots/records.js';
import { Run } from './run.js';

const Runs = z.object({ version: z.literal(1), runs: z.array(Run) });
const RUNS_PER_SOURCE = 8;
const LIMITS = { files: 2000, bytes: 256 * 1024 * 1024 };

/** The results of runs, kept by what ran and by the source on which it did. The oldest go when there are too many. */
@Injectable()
export class RunStore {
  private readonly recent = new LruCache<Run[]>(32);
  private readonly turn = new Mutex();

  /** Oldest first. */
  of(project: Project, subject: string, tree: string): Promise<Run[]> {
    return this.turn.runExclusive(() => this.load(dirOf(project), idOf(subject, tree)));
  }

  add(project: Project, subject: string, tree: string, run: Run): Promise<void> {
    const [dir, id] = [dirOf(project), idOf(subject, tree)];
    return this.turn.runExclusive(async () => {
      const runs = [...(await this.load(dir, id)), run].slice(-RUNS_PER_SOURCE);
      this.recent.set(dir + id, runs);
      await new Records(dir, Runs).put(id, { version: 1, runs });
    });
  }

  trim(project: Project): Promise<void> {
    const dir = dirOf(project);
    return this.turn.runExclusive(async () => {
      const names = await readdir(dir).catch(() => []);
      const files = await inBatches(names, async (name) => ({ name, stats: await stat(join(dir, name)) }));
      let bytes = 0;
      for (const [at, { name, stats }] of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs).entries())
        if ((bytes += stats.size) > LIMITS.bytes || at >= LIMITS.files) await rm(join(dir, name));
    });
  }

  private async load(dir: string, id: string): Promise<Run[]> {
    return this.recent.get(dir + id) ?? this.recent.set(dir + id, (await new Records(dir, Runs).get(id))?.runs ?? []);
  }
}

function dirOf({ stateDir }: Project): string {
  return join(stateDir, 'check-runs');
}

function idOf(subject: string, tree: string): string {
  return `${tree}-${sha256Hex(subject).slice(0, 24)}`;
}
