import { firstThatFit } from '../lists.js';
import { jsonBytes } from '../text.js';
import type { DiffCursor, DiffRequest } from './diffs.js';
import type { ChangedFile } from './snapshots.js';

export interface PageLimits {
  maxBytes: number;
  maxHunks?: number;
  /** A longer hunk ends the page, and goes on in the next. */
  maxHunkLines?: number;
}

const LINE_GOES_ON = '\n\\ Line continues on the next page\n';
const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@([^\n]*)\n/;
/** What a rewritten hunk header may cost: four numbers, and the 80 bytes of context that Git adds. */
const HUNK_HEADER_BYTES = 140;

/**
 * Fills one page from unified diffs, dropping nothing: what does not fit starts the next page. A file or a hunk that
 * is resumed gets its headers again, with true line numbers. The runner pages live diffs and the server sealed ones.
 */
export class DiffPage {
  hunks = 0;
  isFull = false;
  private bytes = 0;

  constructor(private readonly limits: PageLimits) {}

  /** Takes what fits of one file's diff from `offset` on. It is all delivered once `reached` is its length. */
  take(diff: string, offset: number): { text: string; reached: number } {
    const blocks = diff.split(/(?<=\n)(?=@@ |diff --git )/);
    let [text, header, reached, end] = ['', '', offset, 0];
    for (const [at, block] of blocks.entries()) {
      const start = end;
      end += block.length;
      const isHunk = block.startsWith('@@ ');
      if (!isHunk) header = block;
      if (end <= offset || (!isHunk && blocks[at + 1]?.startsWith('@@ '))) continue;
      const room = this.limits.maxBytes - this.bytes - cost(header);
      const piece = isHunk ? this.cut(block, offset - start, room) : { text: '', reached: block.length };
      if (this.isFull || !piece || (room < 0 && this.bytes > 0)) {
        this.isFull = true;
        break;
      }
      text += header + piece.text;
      this.bytes += cost(header + piece.text);
      header = '';
      reached = start + piece.reached;
      if (isHunk) this.hunks++;
      this.isFull = reached < end || this.hunks === this.limits.maxHunks;
    }
    return { text, reached };
  }

  /** The lines of a hunk that fit, from `offset` on, as a hunk of their own. */
  private cut(hunk: string, offset: number, room: number): { text: string; reached: number } | undefined {
    const [header = '', oldStart, oldCount, newStart, newCount, context = ''] = HUNK_HEADER.exec(hunk) ?? [];
    const { maxHunkLines = Infinity } = this.limits;
    // An empty side is numbered by the line before it.
    const before = { first: Number(oldStart) + (oldCount === '0' ? 1 : 0), count: 0 };
    const after = { first: Number(newStart) + (newCount === '0' ? 1 : 0), count: 0 };
    let [body, lines, reached, left] = ['', 0, header.length, room - HUNK_HEADER_BYTES];
    for (const line of hunk.slice(header.length).split(/(?<=\n)(?!\\)/)) {
      const sign = line.charAt(0);
      const sides = sign === '+' ? [after] : sign === '-' ? [before] : [before, after];
      const end = reached + line.length;
      if (end <= offset) {
        for (const side of sides) side.first++;
        reached = end;
        continue;
      }
      const rest = offset > reached ? sign + line.slice(offset - reached) : line;
      const fits = rest.length <= left && cost(rest) <= left;
      if (lines === maxHunkLines || (!fits && (lines > 0 || this.bytes > 0))) break;
      const shown = fits ? rest : startOf(rest, left - cost(LINE_GOES_ON));
      body += shown === rest ? rest : shown + LINE_GOES_ON;
      reached = end - (rest.length - shown.length);
      left -= cost(shown);
      lines++;
      for (const side of sides) side.count++;
      if (!fits) break;
    }
    return lines === 0 ? undefined : { text: `@@ -${range(before)} +${range(after)} @@${context}\n${body}`, reached };
  }
}

function range({ first, count }: { first: number; count: number }): string {
  return count === 1 ? String(first) : `${count === 0 ? first - 1 : first},${count}`;
}

function cost(text: string): number {
  return jsonBytes(text) - 2;
}

/** As much of a line as fits, and never so little that paging stalls. */
function startOf(line: string, bytes: number): string {
  const least = 64;
  const text = line.slice(0, line.indexOf('\n'));
  let length = Math.max(Math.min(bytes, text.length), least);
  while (length > least && cost(text.slice(0, length)) > bytes) length = Math.max(Math.floor(length * 0.8), least);
  if (text.length <= least) return line;
  return text.slice(0, Math.min(length, text.length - 1)).replace(/[\ud800-\udbff]$/, '');
}

/** Whether a changed file is, or lies under, one of these paths. No paths select everything. */
export function isSelected({ path, from }: { path: string; from?: string }, paths: string[]): boolean {
  const names = [path, from ?? path].map((name) => `${name.normalize()}/`);
  return (
    paths.length === 0 ||
    paths.some((wanted) => wanted === '.' || names.some((name) => name.startsWith(`${wanted.normalize()}/`)))
  );
}

/** The files that a page lists, what is left of its budget for text, and where a list without text goes on. */
export function listingFor(
  files: ChangedFile[],
  snapshot: string,
  { withText, maxBytes, maxFiles, from }: DiffRequest,
): { files: ChangedFile[]; textBytes: number; next?: DiffCursor } {
  const start = from?.file ?? 0;
  const wanted = withText && from ? [] : files.slice(start, start + maxFiles);
  const listed = firstThatFit(wanted, withText ? maxBytes / 3 : maxBytes);
  const end = start + listed.length;
  const next = !withText && end < files.length ? { snapshot, file: end, offset: 0 } : undefined;
  return { files: listed, textBytes: maxBytes - jsonBytes(listed), next };
}
