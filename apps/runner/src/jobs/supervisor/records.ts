import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ProcessIdentity } from '../../programs/process-tree.js';
import type { Exit } from './messages.js';

const FORMAT = 1;

/** A small JSON file that a reader finds whole or not at all. Access is synchronous, so steps keep their order. */
export class RecordFile<Content extends object> {
  constructor(readonly path: string) {}

  read(): Content | undefined {
    try {
      const stored = JSON.parse(readFileSync(this.path, 'utf8')) as { format: number; content: Content };
      return stored.format === FORMAT ? stored.content : undefined;
    } catch (error) {
      // A power cut can leave a renamed file empty.
      if (error instanceof SyntaxError || (error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw error;
    }
  }

  write(content: Content): void {
    const draft = `${this.path}.new`;
    try {
      writeFileSync(draft, JSON.stringify({ format: FORMAT, content }), { mode: 0o600 });
      renameSync(draft, this.path);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }

  /** For a record that its job can go on without, as it must on a full disk. False if it was not written. */
  tryToWrite(content: Content): boolean {
    try {
      this.write(content);
      return true;
    } catch {
      return false;
    }
  }
}

/** Written before the process is spawned: a job that has this file is never started again. */
export function claimOf(jobDir: string): RecordFile<{ startedAt: number; leader?: ProcessIdentity }> {
  return new RecordFile(join(jobDir, 'process.json'));
}

export function exitOf(jobDir: string): RecordFile<Exit> {
  return new RecordFile(join(jobDir, 'exit.json'));
}

export function stdinOf(jobDir: string): string {
  return join(jobDir, 'stdin');
}

export function logsOf(jobDir: string): string {
  return join(jobDir, 'logs');
}
