import type { TextRange } from '@farhand/protocol';
import { Mutex } from 'async-mutex';
import { isAscii } from 'node:buffer';
import { createHash } from 'node:crypto';
import { TextDecoder } from 'node:util';
import { type Encoding, HEAD_BYTES, encodingOf } from '../files/encoding.js';
import type { ByteSource } from '../files/open-file.js';

export const CHUNK_BYTES = 256 * 1024;
const MAX_MARKS = 1024;

/** A place from which lines can be counted on. Positions are in bytes. */
interface Mark {
  position: number;
  line: number;
  lineStart: number;
}

/** What one pass over a whole file learns, in fixed memory. A pass that is cancelled can be taken up again. */
export class Survey {
  readonly marks: Mark[] = [];
  private readonly hash = createHash('sha256');
  private readonly turn = new Mutex();
  private validator?: TextDecoder;
  private readonly at: Mark;
  private readonly seen = { crlfs: 0, cr: false, undecodable: false };
  private lastUnit = '';

  private constructor(
    readonly size: number,
    /** The first bytes, which tell what kind of file it is. */
    readonly head: Buffer,
    /** None for a binary file. */
    readonly encoding: Encoding | undefined,
    bom: Buffer,
  ) {
    this.at = { position: bom.length, line: 1, lineStart: bom.length };
    this.marks.push({ ...this.at });
    this.hash.update(bom);
  }

  static async begin(file: ByteSource): Promise<Survey> {
    const size = Number(file.stats.size);
    const head = await file.read(0, Math.min(size, HEAD_BYTES));
    const encoding = encodingOf(head);
    return new Survey(size, head, encoding, encoding?.bom ?? Buffer.alloc(0));
  }

  complete(file: ByteSource, signal?: AbortSignal): Promise<void> {
    return this.turn.runExclusive(async () => {
      while (this.at.position < this.size) {
        signal?.throwIfAborted();
        const chunk = await file.read(this.at.position, Math.min(CHUNK_BYTES, this.size - this.at.position));
        if (chunk.length === 0) break;
        this.hash.update(chunk);
        if (this.encoding) this.examine(chunk, this.encoding);
        this.at.position += chunk.length;
        if (this.at.position >= (this.size / MAX_MARKS) * this.marks.length) this.marks.push({ ...this.at });
      }
    });
  }

  get sha256(): string {
    return this.hash.copy().digest('hex');
  }

  get totalLines(): number {
    return this.at.lineStart < this.at.position ? this.at.line : this.at.line - 1;
  }

  /** How the file departs from plain UTF-8 with LF. */
  get traits(): Pick<TextRange, 'encoding' | 'line_endings' | 'undecodable_bytes'> {
    const { crlfs, cr, undecodable } = this.seen;
    const endings = this.at.line - 1;
    const name = this.encoding?.bom.length ? this.encoding.name : undefined;
    return {
      ...(name && { encoding: name === 'utf-8' ? 'utf-8-bom' : name }),
      ...(crlfs > 0 && { line_endings: crlfs === endings ? 'crlf' : 'mixed' }),
      ...(cr && endings === 0 && { line_endings: 'cr' }),
      ...(undecodable && { undecodable_bytes: true }),
    };
  }

  private examine(chunk: Buffer, { name, unitsOf, unitBytes }: Encoding): void {
    const units = unitsOf(chunk);
    for (let end = units.indexOf('\n'); end >= 0; end = units.indexOf('\n', end + 1)) {
      if ((end === 0 ? this.lastUnit : units[end - 1]) === '\r') this.seen.crlfs++;
      this.at.line++;
      this.at.lineStart = this.at.position + (end + 1) * unitBytes;
    }
    this.seen.cr ||= units.includes('\r');
    const plain = unitBytes === 1 && this.lastUnit < '\x80' && isAscii(chunk);
    this.lastUnit = units.slice(-1);
    if (plain || this.seen.undecodable) return;
    try {
      this.validator ??= new TextDecoder(name, { fatal: true });
      this.validator.decode(chunk, { stream: this.at.position + chunk.length < this.size });
    } catch {
      this.seen.undecodable = true;
    }
  }
}
