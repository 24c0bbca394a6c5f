import { DomainError, clip } from '@farhand/protocol';
import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Position } from 'vscode-languageserver-protocol';
import { bytesOf, loadOriginal } from '../edits/entry.js';
import { countBelow } from '../edits/text/lines.js';
import { TextFile } from '../edits/text/text-file.js';
import { fileError } from '../files/file-errors.js';
import type { Masks } from '../masking/masks.js';
import type { Project } from '../projects/project.js';
import type { Language } from './languages/language.js';

const PREVIEW_LENGTH = 160;
const WORD_END = /[\p{ID_Continue}$]{0,200}$/u;
const WORD_START = /^[\p{ID_Continue}$]*/u;

/** As tools count: from 1, lines by `\n`, and columns in Unicode scalars. */
interface Point {
  line: number;
  column: number;
}

export function uriOf({ root }: Project, path: string): string {
  return pathToFileURL(join(root, path)).href;
}

/** A file as a server is shown it: decoded, without a BOM, with `\n` for CRLF. Offsets are in that text. */
export class Source {
  readonly uri: string;
  readonly file: TextFile;
  readonly text: string;
  private readonly lineStarts: number[];
  /** The server may end lines at more characters than tools do. */
  private readonly serverLineStarts: number[];

  /** `path` is project-relative, with no link in it. */
  constructor(
    project: Project,
    language: Language,
    readonly path: string,
    bytes: Buffer,
  ) {
    this.uri = uriOf(project, path);
    this.file = new TextFile(path, bytes);
    const { view, encoding, isUndecodable } = this.file;
    this.text = encoding.decode(isUndecodable ? withoutBadBytes(view) : view);
    this.lineStarts = startsAfter(this.text, /\n/g);
    this.serverLineStarts = startsAfter(this.text, language.lineBreak ?? /[\n\r]/g);
  }

  static async read(project: Project, language: Language, given: string): Promise<Source> {
    const { path, real, realPath } = await project.resolve(given);
    const { entry, isFolder } = await loadOriginal(real, path).catch((error: unknown) => {
      throw fileError(error, path);
    });
    if (!entry) throw fileError({ code: isFolder ? 'EISDIR' : 'ENOENT' }, path);
    return new Source(project, language, realPath, bytesOf(entry, path));
  }

  /** Whether a server that read the file for itself may count columns differently there. */
  isAmbiguousAt({ line }: Position): boolean {
    return this.file.isUndecodable || (line === 0 && this.file.encoding.bom.length > 0);
  }

  offsetOfPoint({ line, column }: Point): number {
    const start = this.lineStarts[line - 1];
    const name = clip(this.path, 200);
    if (start === undefined) throw outOfRange(`${name} has ${this.file.lineCount} lines, not ${line}.`);
    const scalars = Array.from(this.lineAt(line));
    if (column > scalars.length + 1)
      throw outOfRange(`Line ${line} of ${name} has ${scalars.length} characters, not ${column}.`);
    return start + scalars.slice(0, column - 1).join('').length;
  }

  pointAt(offset: number): Point {
    const line = countBelow(this.lineStarts, offset + 1);
    const before = this.text.slice(this.lineStarts[line - 1], offset);
    return { line, column: before.length - (before.match(/[\udc00-\udfff]/g)?.length ?? 0) + 1 };
  }

  /** A position past the end of its line or of the text means that end. */
  offsetOf({ line, character }: Position): number {
    const next = this.serverLineStarts[line + 1] ?? this.text.length + 1;
    return Math.min((this.serverLineStarts[line] ?? Infinity) + character, next - 1);
  }

  positionAt(offset: number): Position {
    const line = countBelow(this.serverLineStarts, offset + 1) - 1;
    return { line, character: offset - (this.serverLineStarts[line] ?? 0) };
  }

  /** The name that holds or ends at an offset, or an empty string. */
  wordAt(offset: number): string {
    const before = WORD_END.exec(this.text.slice(Math.max(0, offset - 200), offset))?.[0] ?? '';
    return before + (WORD_START.exec(this.text.slice(offset, offset + 200))?.[0] ?? '');
  }

  lineAt(line: number): string {
    return this.text.slice(this.lineStarts[line - 1], (this.lineStarts[line] ?? this.text.length + 1) - 1);
  }

  /** The offset's line or, of a long one, the part around it. */
  previewAt(offset: number, masks: Masks): string {
    const { line } = this.pointAt(offset);
    const start = this.lineStarts[line - 1] ?? 0;
    const end = start + this.lineAt(line).length;
    const from = offset - start < PREVIEW_LENGTH - 40 ? start : offset - 40;
    const shown = masks.apply(this.text, from, end);
    return clip((from === start ? shown : `…${shown.replace(/^[\udc00-\udfff]/, '')}`).trim(), PREVIEW_LENGTH);
  }
}

function startsAfter(text: string, lineBreak: RegExp): number[] {
  return [0, ...Array.from(text.matchAll(lineBreak), ({ index }) => index + 1)];
}

/** One `?` for each byte, so that the text still encodes to the file's length, and an edit finds its bytes. */
function withoutBadBytes(units: string): string {
  const sequence = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
  return units.replace(sequence, (bytes) => (isUtf8(Buffer.from(bytes, 'latin1')) ? bytes : '?'.repeat(bytes.length)));
}

function outOfRange(message: string): DomainError {
  return new DomainError('invalid_range', message, 'Read the file again. Lines and columns count from 1.');
}
