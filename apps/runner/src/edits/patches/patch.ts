import { DomainError, clip } from '@farhand/protocol';

export interface HunkLine {
  sign: ' ' | '-' | '+';
  /** Up to the `\n`, so a line of a CRLF file ends in `\r`. */
  text: string;
  /** Marked "No newline at end of file". */
  unterminated?: boolean;
}

export interface Hunk {
  lines: HunkLine[];
  /** Lines that come before the hunk, in this order. */
  anchors: string[];
  /** The hunk ends where the file does. */
  atEnd?: boolean;
  /** How many lines of the old file it claims to follow. */
  offset?: number;
}

/** Without `from` it makes a file, and without `to` it deletes one. */
export interface FilePatch {
  from?: string;
  to?: string;
  hunks: Hunk[];
  /** `from` stays. */
  copy?: boolean;
  /** The content is a link's target. */
  link?: boolean;
  executable?: boolean;
  /** The start of Git's id for the old content. */
  blob?: string;
}

export interface Patch {
  format: 'codex' | 'unified';
  files: FilePatch[];
  warnings: string[];
}

export function hunkLine(line: string): HunkLine | undefined {
  // Editors and models drop the space that begins an empty line of context.
  const sign = line === '' ? ' ' : line[0];
  return sign === ' ' || sign === '-' || sign === '+' ? { sign, text: line.slice(1) } : undefined;
}

export function oldSide({ lines }: Hunk): HunkLine[] {
  return lines.filter(({ sign }) => sign !== '+');
}

export function endsInCrlf({ text, unterminated }: HunkLine): boolean {
  return !unterminated && text.endsWith('\r');
}

export function bodyOf(line: HunkLine): string {
  return endsInCrlf(line) ? line.text.slice(0, -1) : line.text;
}

export function malformed(
  kind: 'invalid_patch' | 'invalid_hunk',
  lines: readonly string[],
  index: number,
  problem: string,
  next: string,
): DomainError {
  const line = JSON.stringify(clip(lines[index] ?? '', 80));
  return new DomainError(kind, `Line ${index + 1} of the patch, ${line}, ${problem}.`, next);
}

export function unsigned(lines: readonly string[], index: number): DomainError {
  const next = 'Begin each line of a hunk with a space, "-" or "+".';
  return malformed('invalid_hunk', lines, index, 'is inside a hunk but is not a line of one', next);
}
