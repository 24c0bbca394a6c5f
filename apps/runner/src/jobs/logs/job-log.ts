import type { LogStream } from '@farhand/protocol';
import { statSync } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { NEWLINE, countNewlines } from '../../files/bytes.js';
import { ifMissing } from '../../files/file-errors.js';

const CHUNK_BYTES = 64 * 1024;

/** A stretch of a log, by byte offsets. */
export interface Span {
  start: number;
  end: number;
}

interface Segment extends Span {
  path: string;
  /** The number of the line in which it starts. */
  line: number;
}

/** One stream of a job as it stood when opened, over the files of `LogWriter`. */
export class JobLog {
  private constructor(private readonly segments: Segment[]) {}

  static async open(dir: string, stream: LogStream): Promise<JobLog> {
    const segments: Segment[] = [];
    for (const name of (await readdir(dir).catch(ifMissing)) ?? []) {
      const [kind, start, line] = name.split('.');
      if (kind !== stream) continue;
      const path = join(dir, name);
      const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (size > 0) segments.push({ path, start: Number(start), end: Number(start) + size, line: Number(line) });
    }
    return new JobLog(segments.sort((a, b) => a.start - b.start));
  }

  /** Of all that the command printed, kept or not. */
  get size(): number {
    return this.segments.at(-1)?.end ?? 0;
  }

  get droppedBytes(): number {
    return this.droppedAfter(0);
  }

  droppedAfter(offset: number): number {
    const kept = this.spans(offset).reduce((sum, { start, end }) => sum + end - start, 0);
    return Math.max(0, this.size - offset - kept);
  }

  /** The unbroken stretches from an offset on: one, unless the quota dropped something. */
  spans(from = 0): Span[] {
    const spans: Span[] = [];
    for (const { start, end } of this.segments) {
      const last = spans.at(-1);
      if (last?.end === start) last.end = end;
      else if (end > from) spans.push({ start: Math.max(start, from), end });
    }
    return spans;
  }

  async read(from: number, to: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.chunks(from, to)) chunks.push(Buffer.from(chunk));
    return Buffer.concat(chunks);
  }

  /** Each chunk is overwritten by the next, so that a pass over a long log leaves no garbage. */
  async *chunks(from: number, to: number): AsyncGenerator<Buffer> {
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(CHUNK_BYTES, to - from)));
    for (const { path, start, end } of this.segments) {
      const stop = Math.min(end, to);
      let at = Math.max(start, from);
      // A job that is past its quota deletes files as it goes.
      const file = at < stop ? await open(path).catch(ifMissing) : undefined;
      try {
        while (file && at < stop) {
          const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, stop - at), at - start);
          if (bytesRead === 0) break;
          at += bytesRead;
          yield buffer.subarray(0, bytesRead);
        }
      } finally {
        await file?.close();
      }
    }
  }

  /** The number of the line that holds this byte. */
  async lineAt(offset: number): Promise<number> {
    const segment = this.segments.findLast(({ start }) => start <= offset);
    let line = segment?.line ?? 1;
    for await (const chunk of this.chunks(segment?.start ?? offset, offset)) line += countNewlines(chunk);
    return line;
  }

  async totalLines(): Promise<number> {
    return this.size === 0 ? 0 : this.lineAt(this.size - 1);
  }

  /** Where a line starts or, if its start was dropped, where the log goes on. */
  async offsetOf(line: number): Promise<number> {
    const segment = this.segments.findLast((candidate) => candidate.line < line);
    if (!segment) return this.segments[0]?.start ?? 0;
    let offset = segment.start;
    let toPass = line - segment.line;
    for await (const chunk of this.chunks(segment.start, segment.end)) {
      for (let at = 0; at < chunk.length; at++) if (chunk[at] === NEWLINE && --toPass === 0) return offset + at + 1;
      offset += chunk.length;
    }
    return this.spans(segment.end)[0]?.start ?? this.size;
  }
}
