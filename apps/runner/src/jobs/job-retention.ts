import { errorMessage, isTerminal } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Subscription, concatMap, filter, map, merge, timer } from 'rxjs';
import { RunnerConfig } from '../config/runner-config.js';
import { ifMissing } from '../files/file-errors.js';
import { removeTree } from '../files/remove-tree.js';
import { JobFiles } from './job-files.js';
import { JobQueue } from './job-queue.js';
import { logsOf, stdinOf } from './supervisor/records.js';

const MB = 1024 * 1024;
const HOUR_MS = 3_600_000;

/** Keeps finished jobs within their age and the total quota. The quota takes a job's output and leaves its result. */
@Injectable()
export class JobRetention implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger(JobRetention.name);
  /** The bytes of each finished job that still has its output, oldest first. */
  private sizes = new Map<string, number>();
  private work?: Subscription;

  constructor(
    private readonly config: RunnerConfig,
    private readonly files: JobFiles,
    private readonly queue: JobQueue,
  ) {}

  onModuleInit(): void {
    const surveys = timer(0, HOUR_MS).pipe(map(() => () => this.survey()));
    const endings = this.queue.changes.pipe(
      filter(({ status }) => isTerminal(status)),
      map(
        ({ jobId }) =>
          async () =>
            void this.sizes.set(jobId, await this.weigh(jobId)),
      ),
    );
    this.work = merge(surveys, endings)
      .pipe(concatMap((count) => this.tidyAfter(count)))
      .subscribe();
  }

  onModuleDestroy(): void {
    this.work?.unsubscribe();
  }

  private async tidyAfter(count: () => Promise<void>): Promise<void> {
    try {
      await count();
      await this.evict();
    } catch (error) {
      this.logger.warn(`Could not tidy old jobs: ${errorMessage(error)}`);
    }
  }

  private async survey(): Promise<void> {
    const oldest = Date.now() - this.config.settings.job_logs.retention_days * 24 * HOUR_MS;
    const kept: { jobId: string; endedAt: number; bytes: number }[] = [];
    for (const jobId of await this.files.jobIds()) {
      if (this.work?.closed) return;
      if (this.queue.orderOf(jobId)) continue;
      const endedAt = this.files.result(jobId).read()?.endedAt;
      // A folder with no result and no order is a start that was refused, or that is under way.
      const lastUsed = endedAt ?? (await lstat(this.files.dir(jobId)).catch(ifMissing))?.mtimeMs ?? Infinity;
      if (lastUsed < oldest) await removeTree(this.files.dir(jobId));
      else if (endedAt) kept.push({ jobId, endedAt, bytes: this.sizes.get(jobId) ?? (await this.weigh(jobId)) });
    }
    this.sizes = new Map(kept.sort((a, b) => a.endedAt - b.endedAt).map(({ jobId, bytes }) => [jobId, bytes]));
  }

  /** What is left of a finished job once its input, which only its process needed, is gone. */
  private async weigh(jobId: string): Promise<number> {
    const dir = this.files.dir(jobId);
    await rm(stdinOf(dir), { force: true });
    return (await sizeOf(logsOf(dir))) + (await sizeOf(this.files.scratchDir(jobId)));
  }

  /** The newest job is spared: its caller is about to read it. */
  private async evict(): Promise<void> {
    let excess = [...this.sizes.values()].reduce((sum, bytes) => sum + bytes, 0);
    excess -= this.config.settings.job_logs.max_total_mb * MB;
    for (const [jobId, bytes] of [...this.sizes].slice(0, -1)) {
      if (excess <= 0) return;
      if (bytes === 0) continue;
      this.sizes.set(jobId, 0);
      excess -= bytes;
      for (const path of [logsOf(this.files.dir(jobId)), this.files.scratchDir(jobId)]) {
        await removeTree(path);
      }
    }
  }
}

/** Follows no link. A folder that a program has locked counts as empty. */
async function sizeOf(folder: string): Promise<number> {
  let bytes = 0;
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    const path = join(folder, entry.name);
    bytes += entry.isDirectory() ? await sizeOf(path) : ((await lstat(path).catch(ifMissing))?.size ?? 0);
  }
  return bytes;
}
