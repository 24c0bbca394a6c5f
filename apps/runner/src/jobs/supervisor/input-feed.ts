import { createReadStream } from 'node:fs';
import type { Writable } from 'node:stream';

/** Passes a growing file on to a process's stdin, no faster than the process reads. */
export class InputFeed {
  private sent = 0;
  private turn = Promise.resolve();

  constructor(
    private readonly file: string,
    private readonly stdin: Writable,
  ) {
    // A process may close its stdin. The write that finds this out fails, and so does each later one.
    stdin.on('error', () => undefined);
  }

  /** Resolves once the pipe has taken everything before `upTo`. */
  advance(upTo: number, close: boolean): Promise<void> {
    this.turn = this.turn.then(async () => {
      if (upTo > this.sent) {
        for await (const chunk of createReadStream(this.file, { start: this.sent, end: upTo - 1 })) {
          await this.write(chunk as Buffer);
        }
        this.sent = upTo;
      }
      if (close) this.stdin.end();
    });
    return this.turn;
  }

  private write(chunk: Buffer): Promise<void> {
    return new Promise((resolve, reject) => this.stdin.write(chunk, (error) => (error ? reject(error) : resolve())));
  }
}
