import type { Masks } from '../masking/masks.js';

/** How much of a line is shown, and how much of that comes before a match that lies far along it. */
const WINDOW_BYTES = 240;
const LEAD_BYTES = 80;
/** Kept on each side of what is shown, so that a secret which the cut divides is still recognised. */
const MARGIN_BYTES = 2048;
const NEWLINE = 0x0a;

export interface PrintedLine {
  path: string;
  /** The line's number or, under `--count`, the count. */
  number: number;
  isMatch: boolean;
  text: string;
  /** The text is only a window of the line. */
  cut?: true;
  /** The line goes on with the match on the line before it. */
  continues?: boolean;
}

/**
 * Reads ripgrep's `path NUL line:column:text`, `path NUL line-text` and `path NUL count` records. It keeps only a
 * window of each line: `--json` would hand over a minified file whole, with an object for each match in it.
 */
export class LineParser {
  private field: 'path' | 'numbers' | 'text' = 'path';
  private pathParts: Buffer[] = [];
  private path = '';
  private numbers = '';
  private windowStart = 0;
  private window: Buffer[] = [];
  private lineBytes = 0;
  private continues = false;
  private previous?: PrintedLine;

  constructor(
    private readonly emit: (line: PrintedLine) => void,
    private readonly masks: Masks,
    private readonly spansLines = false,
  ) {}

  /** Whether the output ended with the notice that stands in for the lines of a binary file. */
  get sawBinaryMatch(): boolean {
    return Buffer.concat(this.pathParts).includes(': binary file matches (');
  }

  write(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      if (this.field === 'path') at = this.readPath(chunk, at);
      else if (this.field === 'numbers') at = this.readNumbers(chunk, at);
      else at = this.readText(chunk, at);
    }
  }

  private readPath(chunk: Buffer, at: number): number {
    const end = chunk.indexOf(0, at);
    this.pathParts.push(chunk.subarray(at, end === -1 ? undefined : end));
    if (end === -1) return chunk.length;
    const printed = Buffer.concat(this.pathParts).toString();
    // A file that turns out to be binary after a match ends with a notice, which has no NUL of its own.
    const notice = `./${this.path}: WARNING: stopped searching binary file`;
    const start = printed.startsWith(notice) ? printed.indexOf('\n', notice.length) + 1 : 0;
    this.path = printed.slice(start + './'.length);
    this.pathParts = [];
    this.numbers = '';
    this.field = 'numbers';
    return end + 1;
  }

  private readNumbers(chunk: Buffer, at: number): number {
    const character = String.fromCharCode(chunk.readUInt8(at));
    const ends = character === ':' ? this.numbers.includes(':') : character < '0' || character > '9';
    if (!ends) {
      this.numbers += character;
      return at + 1;
    }
    const [number, column] = this.numbers.split(':');
    const followsMatch =
      this.previous?.isMatch === true &&
      this.previous.path === this.path &&
      this.previous.number + 1 === Number(number);
    this.continues = this.spansLines && column !== undefined && followsMatch;
    // Each line of a match is printed with the column of its first.
    const matchStart = this.continues ? 0 : Number(column ?? 1) - 1;
    this.windowStart = Math.max(0, matchStart - LEAD_BYTES);
    this.window = [];
    this.lineBytes = 0;
    this.field = 'text';
    return character === '\n' ? at : at + 1;
  }

  private readText(chunk: Buffer, at: number): number {
    const newline = chunk.indexOf(NEWLINE, at);
    const piece = chunk.subarray(at, newline === -1 ? undefined : newline);
    // Until a line proves too long to show whole, its start must be kept as well.
    const from = Math.max(0, this.keptFrom - this.lineBytes);
    const to = this.windowStart + WINDOW_BYTES + MARGIN_BYTES - this.lineBytes;
    if (from < Math.min(to, piece.length)) this.window.push(piece.subarray(from, to));
    this.lineBytes += piece.length;
    if (newline === -1) return chunk.length;
    this.field = 'path';
    const { path, numbers, continues } = this;
    this.previous = { path, number: parseInt(numbers), isMatch: numbers.includes(':'), continues, ...this.preview() };
    this.emit(this.previous);
    return newline + 1;
  }

  private get keptFrom(): number {
    return Math.max(0, this.windowStart - WINDOW_BYTES - MARGIN_BYTES);
  }

  private preview(): Pick<PrintedLine, 'text' | 'cut'> {
    const kept = Buffer.concat(this.window);
    const endsInCr = this.keptFrom + kept.length === this.lineBytes && kept.at(-1) === 0x0d;
    const length = this.lineBytes - Number(endsInCr);
    const start = Math.max(0, Math.min(this.windowStart, length - WINDOW_BYTES));
    const end = Math.min(length, start + WINDOW_BYTES);
    const masked = this.masks.apply(kept.toString('latin1'), start - this.keptFrom, end - this.keptFrom);
    let text = Buffer.from(masked, 'latin1').toString();
    // A cut may fall inside a character.
    if (start > 0) text = text.replace(/^\uFFFD{0,3}/, '…');
    if (end < length) text = `${text.replace(/\uFFFD$/, '')}…`;
    return start > 0 || end < length ? { text, cut: true } : { text };
  }
}
