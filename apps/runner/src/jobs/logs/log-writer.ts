import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { countNewlines } from '../../files/bytes.js';

const SEGMENT_BYTES = 1024 * 1024;
const TAIL_SEGMENTS = 2;

/** Shared by a job's two streams. */
export interface Quota {
  bytesLeft: number;
  metFullDisk?: true;
}

/**
 * Writes one stream as files named `<stream>.<offset of the first byte>.<number of the first line>`. The names are
 * the whole index, so there is none to fall out of step in a crash. Past the quota only the newest files are kept,
 * and a gap in the offsets counts what was dropped. Writes are synchronous: a slow disk slows the command, and
 * nothing gathers in memory.
 */
export class LogWriter {
  private segment?: { fd: number; start: number };
  private readonly tail: string[] = [];

  constructor(
    private readonly dir: string,
    private readonly stream: string,
    private readonly quota: Quota,
    private offset = 0,
    private line = 1,
  ) {}

  write(bytes: Buffer): void {
    if (bytes.length === 0) return;
    try {
      if (this.segment && this.offset - this.segment.start >= SEGMENT_BYTES) this.close();
      this.segment ??= this.open();
      writeFileSync(this.segment.fd, bytes);
    } catch {
      // The disk is full. The command goes on, and these bytes become a gap.
      this.quota.bytesLeft = 0;
      this.quota.metFullDisk = true;
      this.close();
    }
    this.offset += bytes.length;
    this.line += countNewlines(bytes);
    this.quota.bytesLeft -= bytes.length;
  }

  close(): void {
    if (this.segment) closeSync(this.segment.fd);
    this.segment = undefined;
  }

  private open(): { fd: number; start: number } {
    const path = join(this.dir, `${this.stream}.${this.offset}.${this.line}`);
    // Each stream keeps its beginning, even if the other has used up the quota.
    if (this.quota.bytesLeft <= 0 && this.offset > 0) this.tail.push(path);
    for (const old of this.tail.splice(0, this.tail.length - TAIL_SEGMENTS)) rmSync(old, { force: true });
    return { fd: openSync(path, 'w', 0o600), start: this.offset };
  }
}
