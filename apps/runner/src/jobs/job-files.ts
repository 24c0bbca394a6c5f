import type { JobState, LogStream } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { lstat, readFile, readdir, realpath, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { ifMissing } from '../files/file-errors.js';
import { mkdir } from '../files/quick-fs.js';
import type { JobOrder } from './job-order.js';
import { JobLog } from './logs/job-log.js';
import { RecordFile, logsOf, stdinOf } from './supervisor/records.js';

/** Where the runner keeps jobs: `orders/<id>.json` until one ends, and the folder `runs/<id>` until it expires. */
@Injectable()
export class JobFiles {
  readonly root: string;

  constructor({ dataDir }: RunnerConfig) {
    this.root = join(dataDir, 'jobs');
    for (const name of ['orders', 'runs']) mkdirSync(join(this.root, name), { recursive: true, mode: 0o700 });
  }

  dir(jobId: string): string {
    return join(this.root, 'runs', jobId);
  }

  /** The command may write here, confined or not. */
  scratchDir(jobId: string): string {
    return join(this.dir(jobId), 'scratch');
  }

  order(jobId: string): RecordFile<JobOrder> {
    return new RecordFile(join(this.root, 'orders', `${jobId}.json`));
  }

  result(jobId: string): RecordFile<JobState> {
    return new RecordFile(join(this.dir(jobId), 'result.json'));
  }

  /** Oldest first. */
  orders(): JobOrder[] {
    return readdirSync(join(this.root, 'orders'))
      .flatMap((name) => (name.endsWith('.json') ? (this.order(basename(name, '.json')).read() ?? []) : []))
      .sort((a, b) => a.createdAt - b.createdAt);
  }

  async jobIds(): Promise<string[]> {
    return (await readdir(join(this.root, 'runs')).catch(ifMissing)) ?? [];
  }

  async create(jobId: string, scratchFiles: Record<string, string>, stdin?: string): Promise<void> {
    const [dir, scratch] = [this.dir(jobId), this.scratchDir(jobId)];
    // A runner that was killed before it wrote the order may have left a beginning.
    if (existsSync(dir)) await rm(dir, { recursive: true, force: true });
    await mkdir(logsOf(dir), { recursive: true, mode: 0o700 });
    await mkdir(scratch);
    for (const [name, text] of Object.entries(scratchFiles)) await writeFile(join(scratch, name), text);
    if (stdin !== undefined) await writeFile(stdinOf(dir), stdin);
  }

  log(jobId: string, stream: LogStream): Promise<JobLog> {
    return JobLog.open(logsOf(this.dir(jobId)), stream);
  }

  /** Nothing for a file that is absent or too large, or for a link, which a confined command could aim at a secret. */
  async readScratch(jobId: string, name: string, maxBytes: number): Promise<string | undefined> {
    const path = join(this.scratchDir(jobId), name);
    const stats = await lstat(path).catch(ifMissing);
    if (!stats?.isFile() || stats.size > maxBytes || (await realpath(path)) !== path) return undefined;
    return readFile(path, 'utf8');
  }
}
