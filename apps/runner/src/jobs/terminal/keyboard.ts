import { writeSync } from 'node:fs';

const RETRY_MS = 10;
const END_OF_INPUT = '\x04';
// oxlint-disable-next-line no-control-regex
const CURSOR_KEY = /\x1b\[([A-DFH])/g;

/** Types into a terminal, no faster than its program reads. A write that blocked would keep the echo from being read. */
export class Keyboard {
  private waiting = Buffer.alloc(0);
  private retry?: NodeJS.Timeout;
  private last = '\n';

  constructor(private readonly terminal: number) {}

  /** A line's end of any kind is the Enter key. */
  type(text: string, applicationKeys: boolean): void {
    const fresh = this.last === '\r' ? text.replace(/^\n/, '') : text;
    const keys = fresh.replace(/\r?\n/g, '\r');
    this.last = text.at(-1) ?? this.last;
    this.send(applicationKeys ? keys.replace(CURSOR_KEY, '\x1bO$1') : keys);
  }

  /** In the middle of a line, the first Ctrl-D only hands that line over. */
  close(): void {
    this.send(END_OF_INPUT.repeat(/[\r\n]/.test(this.last) ? 1 : 2));
  }

  send(keys: string): void {
    this.waiting = Buffer.concat([this.waiting, Buffer.from(keys)]);
    if (!this.retry) this.pass();
  }

  private pass(): void {
    this.retry = undefined;
    try {
      while (this.waiting.length > 0) this.waiting = this.waiting.subarray(writeSync(this.terminal, this.waiting));
    } catch (error) {
      // Any other error means that the terminal has closed.
      if ((error as NodeJS.ErrnoException).code === 'EAGAIN') this.retry = setTimeout(() => this.pass(), RETRY_MS);
    }
  }
}
