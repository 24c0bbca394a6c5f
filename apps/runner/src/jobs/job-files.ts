import type { Command, JobState, LogStream } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { lstat, readFile, readdir, realpath, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { ifMissing } from '../files/file-errors.js';
import { mkdir } from '../files/quick-fs.js';
import type { JobOrder } from './job-order.js';
import { JobLog } from './logs/job-log.js';
import { RecordFile, logsOf, stdinOf } from './supervisor/records.js';

/** By their paths in the scratch folder. */
export type ScratchFiles = Record<string, string | Buffer>;

/** Where the runner keeps jobs: `orders/<id>.json` until one ends, and the folder `runs/<id>` until it expires. */
@Injectable()
export class JobFiles {
  readonly root: string;

  constructor({ dataDir }: RunnerConfig) {
    this.root = join(dataDir, 'jobs');
    for (const name of ['orders', 'runs']) mkdirSync(join(this.root, name), { recursive: true, mode: 0o700 });
  }

  /** A later stage has a folder of the same form inside the job's. */
  dir(jobId: string, stage = 0): string {
    return join(this.root, 'runs', jobId, stage > 0 ? `stage-${stage}` : '');
  }

  /** The command may write here, confined or not. */
  scratchDir(jobId: string, stage = 0): string {
    return join(this.dir(jobId, stage), 'scratch');
  }

  /** Where an overlay keeps what a stage on a view writes. */
  viewDir(jobId: string, stage = 0): string {
    return join(this.dir(jobId, stage), 'view');
  }

  order(jobId: string): RecordFile<JobOrder> {
    return new RecordFile(join(this.root, 'orders', `${jobId}.json`));
  }

  result(jobId: string): RecordFile<JobState> {
    return new RecordFile(join(this.dir(jobId), 'result.json'));
  }

  /** All of a command, masked. The server keeps only its start. */
  shownCommand(jobId: string): RecordFile<{ text: string }> {
    return new RecordFile(join(this.dir(jobId), 'shown.json'));
  }

  /** How to run a validation command again, on other source. */
  recipe(jobId: string): RecordFile<{ command: Command; cwd: string; timeoutSecs: number }> {
    return new RecordFile(join(this.dir(jobId), 'recipe.json'));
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

  async create(jobId: string, scratchFiles: ScratchFiles, stdin?: string, stage = 0): Promise<void> {
    const [dir, scratch] = [this.dir(jobId, stage), this.scratchDir(jobId, stage)];
    // A runner that was killed before it wrote the order may have left a beginning.
    if (existsSync(dir)) await rm(dir, { recursive: true, force: true });
    await mkdir(logsOf(dir), { recursive: true, mode: 0o700 });
    await mkdir(scratch);
    for (const [name, content] of Object.entries(scratchFiles)) {
      if (name.includes('/')) await mkdir(dirname(join(scratch, name)), { recursive: true });
      await writeFile(join(scratch, name), content);
    }
    if (stdin !== undefined) await writeFile(stdinOf(dir), stdin);
  }

  log(jobId: string, stream: LogStream, stage = 0): Promise<JobLog> {
    return JobLog.open(logsOf(this.dir(jobId, stage)), stream);
  }

  /** Nothing for a file that is absent or too large, or for a link, which a confined command could aim at a secret. */
  async readScratch(jobId: string, name: string, maxBytes: number, stage = 0): Promise<string | undefined> {
    const path = join(this.scratchDir(jobId, stage), name);
    const stats = await lstat(path).catch(ifMissing);
    if (!stats?.isFile() || stats.size > maxBytes || (await realpath(path)) !== path) return undefined;
    return readFile(path, 'utf8');
  }
}
