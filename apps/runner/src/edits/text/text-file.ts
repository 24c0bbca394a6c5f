import { DomainError, type LineRange, clip } from '@farhand/protocol';
import { isUtf8 } from 'node:buffer';
import { type Encoding, binaryFile, encodingOf } from '../../files/encoding.js';
import { countBelow, withLf } from './lines.js';

/**
 * A file's text, held so that putting it back together gives the same bytes. Matching uses `view`, where every line
 * ends in `\n`. Positions are in the view unless they are called raw.
 */
export class TextFile {
  /** The content after the BOM, in the code units of `encoding`. */
  readonly units: string;
  readonly view: string;
  /** The position of every `\n`, and of those that stand for CRLF. */
  private readonly endings: number[] = [];
  private readonly crlfs: number[] = [];

  constructor(
    readonly path: string,
    private readonly bytes: Buffer,
    readonly encoding: Encoding = encodingOf(bytes) ?? refuse(binaryFile(path)),
  ) {
    this.units = encoding.unitsOf(bytes.subarray(encoding.bom.length));
    this.view = withLf(this.units);
    for (let at = this.view.indexOf('\n'); at >= 0; at = this.view.indexOf('\n', at + 1)) {
      this.endings.push(at);
      if (this.units[at + this.crlfs.length] === '\r') this.crlfs.push(at);
    }
  }

  get lineCount(): number {
    return this.endings.length + (this.lacksFinalNewline ? 1 : 0);
  }

  get lacksFinalNewline(): boolean {
    return this.view !== '' && !this.view.endsWith('\n');
  }

  /** As some spreadsheets save. Git and search see one line there, so line numbers do too. */
  get endsLinesInCr(): boolean {
    return this.endings.length === 0 && this.view.includes('\r');
  }

  get isUndecodable(): boolean {
    return this.encoding.unitBytes === 1 && !isUtf8(this.bytes);
  }

  /** Without their endings. */
  decodedLines(): string[] {
    return this.encoding.decode(this.view).split('\n', this.lineCount);
  }

  /** Lines count from 1. One past the last starts at the end. */
  lineStart(line: number): number {
    return line === 1 ? 0 : (this.endings[line - 2] ?? this.view.length - 1) + 1;
  }

  rangeOf(start: number, end: number): LineRange {
    return { start_line: countBelow(this.endings, start) + 1, end_line: countBelow(this.endings, end - 1) + 1 };
  }

  raw(start: number, end = this.view.length): string {
    return this.units.slice(start + countBelow(this.crlfs, start), end + countBelow(this.crlfs, end));
  }

  /** The ending of the line that holds a position or, on a last line without one, of the line before. */
  endingNear(position: number): string {
    const ending = this.endings[countBelow(this.endings, position)] ?? this.endings.at(-1) ?? -1;
    return this.crlfs[countBelow(this.crlfs, ending)] === ending ? '\r\n' : '\n';
  }

  /** Refuses new units that would leave the file in two encodings. */
  admit(units: string): void {
    if (!/[\x80-\xff]/.test(units) || !this.isUndecodable) return;
    throw new DomainError(
      'invalid_utf8',
      `${clip(this.path, 200)} holds bytes that are not UTF-8, so non-ASCII text would mix two encodings.`,
      'Keep the new text to ASCII, or convert the file first, with iconv for one.',
    );
  }

  /** The file with other units, its BOM and any odd last byte as they were. */
  bytesWith(units: string): Buffer {
    const { bom, unitBytes, bytesOf } = this.encoding;
    return Buffer.concat([bom, bytesOf(units), this.bytes.subarray(bom.length + this.units.length * unitBytes)]);
  }
}

function refuse(error: DomainError): never {
  throw error;
}
