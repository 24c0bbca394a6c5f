import type { LogPosition, LogStream } from '@farhand/protocol';
import { appendFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

const FILE = 'turns';
/** Past this many, the rest of stdout is taken to come before the rest of stderr. */
const MAX_TURNS = 20_000;

/** A stretch of one stream. */
export interface Turn {
  stream: LogStream;
  start: number;
  end: number;
}

/** Notes where output passes from one stream to the other, as the sizes that both then had. */
export class TurnWriter {
  private readonly sizes: LogPosition = { stdout: 0, stderr: 0 };
  private last?: LogStream;
  private turns = 0;

  constructor(private readonly dir: string) {}

  /** Call it before the bytes are written, so that a reader who sees them also sees their turn. */
  note(stream: LogStream, bytes: number): void {
    if (this.last !== undefined && this.last !== stream && this.turns++ < MAX_TURNS) {
      try {
        appendFileSync(join(this.dir, FILE), `${this.sizes.stdout} ${this.sizes.stderr}\n`, { mode: 0o600 });
      } catch {
        // On a full disk the order is the least that is lost.
      }
    }
    this.last = stream;
    this.sizes[stream] += bytes;
  }
}

/** The output between two positions, in order. */
export async function readTurns(dir: string, from: LogPosition, to: LogPosition): Promise<Turn[]> {
  const noted = await readFile(join(dir, FILE), 'utf8').catch(() => '');
  const marks = Array.from(noted.matchAll(/(\d+) (\d+)\n/g), ([, out, err]) => ({
    stdout: Number(out),
    stderr: Number(err),
  }));
  const at = { ...from };
  return [...marks, to].flatMap((mark) =>
    (['stdout', 'stderr'] as const).flatMap((stream) => {
      const [start, end] = [at[stream], Math.min(mark[stream], to[stream])];
      if (end <= start) return [];
      at[stream] = end;
      return { stream, start, end };
    }),
  );
}
