import { utimesSync, writeFileSync } from 'node:fs';
import { look } from '../../files/stamp.js';

/** A keeper looks for processes a few times a second. */
const UNSEEN_MS = 500;

/** When a confined process last lived on this runner, which is the time of `file`. The keepers touch it too. */
export class ProcessActivity {
  /** By job, the time by which it must have ended. */
  private readonly jobs = new Map<string, number>();

  constructor(readonly file: string) {
    writeFileSync(file, '', { flag: 'a' });
  }

  begin(jobId: string | undefined, expiresAt: number): void {
    if (jobId !== undefined) this.jobs.set(jobId, expiresAt);
    this.touch();
  }

  end(jobId: string): void {
    this.jobs.delete(jobId);
    this.touch();
  }

  isQuietSince(time: number): boolean {
    const isRunning = [...this.jobs.values()].some((expiresAt) => expiresAt > Date.now());
    return !isRunning && time > (look(this.file)?.mtimeMs ?? Infinity) + UNSEEN_MS;
  }

  private touch(): void {
    utimesSync(this.file, new Date(), new Date());
  }
}
