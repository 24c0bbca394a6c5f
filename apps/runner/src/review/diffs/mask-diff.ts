import { DomainError } from '@farhand/protocol';
import { join } from 'node:path';
import { withFile } from '../../files/open-file.js';
import { type Change, isUnhashed } from '../../git/changes.js';
import type { Git } from '../../git/git.js';
import { isFileMode } from '../../git/modes.js';
import { shown } from '../../git/raw-path.js';
import { KnownValues } from '../../masking/known-values.js';
import { type MaskedLine, maskedLines, textOf } from '../../masking/masked-lines.js';
import type { Masks } from '../../masking/masks.js';
import { MIN_FULL_LINE, PRIVATE_KEY, mayBeOfKey } from '../../masking/private-keys.js';
import { MASK, type Span, spansOf, withMasks } from '../../masking/sighting.js';

const MAX_FILE_BYTES = 8 * 1024 * 1024;
/** Git cuts a hunk's heading at 80 bytes, and then back to a whole character. */
const CUT_HEADING_BYTES = 77;
/** A line's sign or a hunk's range, and then the text that comes from the file. */
const OF_FILE = /^(@@ [^@]*@@ |[-+ ])(.*)$/s;

/** Reads one side of a diff whole. It gives nothing if that cannot be done. */
type Side = () => Promise<Buffer | undefined>;

/** Masks a unified diff. A hunk may hold the middle of a private key, which only its `sides` show to be one. */
export async function maskDiff(whole: string, masks: Masks, sides: Side[]): Promise<string> {
  const cut = withoutCutSecrets(whole, masks);
  const diff = hide(cut, masks.spansIn(cut));
  if (!diff.includes('PRIVATE KEY') && !diff.split('\n').some(isDoubtful)) return diff;
  const found = await Promise.all(sides.map(async (read) => keyLinesIn(await read(), masks)));
  const keyLines = found.flatMap((lines) => lines ?? []);
  // A short part may be an ordinary word too, so it is masked only in its own line.
  const parts = keyLines.flatMap(({ secrets }) => secrets.map(({ value }) => value));
  const long = new KnownValues(parts.filter(({ length }) => length >= MIN_FULL_LINE));
  const asRead = new Map(keyLines.map((line) => [line.text.trim(), line.shown.trim()]));
  const unmasked = cut.split('\n');
  return hide(diff, spansOf(long.find(diff, 0, true)))
    .split('\n')
    .map((line, at) => swapped(unmasked[at] ?? '', asRead) ?? (found.includes(undefined) ? hideIfDoubtful(line) : line))
    .join('\n');
}

function swapped(line: string, replacements: Map<string, string>): string | undefined {
  const [, lead = '', text = ''] = OF_FILE.exec(line) ?? [];
  const replacement = replacements.get(text.trim());
  return replacement && lead + text.replace(text.trim(), () => replacement);
}

/** A line keeps its sign, although `+` is also a letter of the keys that are masked. */
function hide(diff: string, spans: Span[]): string {
  return withMasks(
    diff,
    spans.map(({ start, end }) => ({ start: diff[start - 1] === '\n' ? start + 1 : start, end })),
  );
}

function isDoubtful(line: string): boolean {
  return !/^(---|\+\+\+) "?[ab]\//.test(line) && mayBeOfKey(OF_FILE.exec(line)?.[2] ?? '');
}

function hideIfDoubtful(line: string): string {
  if (!isDoubtful(line)) return line;
  return line.replace(OF_FILE, (_line, lead: string, text: string) => lead + text.replace(/[A-Za-z\d+/=]{4,}/g, MASK));
}

/** No mask knows a secret by its first part, so a heading that Git may have cut loses whatever could begin one. */
function withoutCutSecrets(diff: string, masks: Masks): string {
  return diff.replace(/(?<=^|\n)(@@ [^@\n]*@@ )([^\n]*)/g, (line, range: string, heading: string) => {
    if (Buffer.byteLength(heading) < CUT_HEADING_BYTES) return line;
    const unfinished = masks.find(heading, 0, false).flatMap(({ undecidedFrom }) => undecidedFrom ?? []);
    return `${range}${masks.apply(heading, 0, Math.min(heading.search(/\S*$/), ...unfinished))}…`;
  });
}

function keyLinesIn(bytes: Buffer | undefined, masks: Masks): (MaskedLine & { text: string })[] | undefined {
  if (!bytes) return undefined;
  const text = textOf(bytes);
  if (!text.includes('PRIVATE KEY')) return [];
  const lines = text.split('\n');
  return maskedLines(text, masks)
    .filter(({ secrets }) => secrets.some(({ kind }) => kind === PRIVATE_KEY))
    .map((line) => ({ ...line, text: lines[line.number - 1] ?? '' }));
}

export function sidesOf({ source: { git, mount }, before, after }: Change): Side[] {
  return [before, after]
    .filter(({ mode }) => isFileMode(mode))
    .map((version) =>
      isUnhashed(version)
        ? fileSide(join(git.dir, shown(version.path.slice(mount.length))))
        : blobSide(git, version.id),
    );
}

export function blobSide(git: Git, blob: string): Side {
  return () =>
    git.attempt(['cat-file', 'blob', blob], { maxBytes: MAX_FILE_BYTES }).then(
      ({ stdout }) => stdout,
      (error: unknown) => {
        if (error instanceof DomainError && error.kind === 'too_large') return undefined;
        throw error;
      },
    );
}

function fileSide(path: string): Side {
  return () =>
    withFile(path, path, async (file) => (file.stats.size > MAX_FILE_BYTES ? undefined : file.readAll())).catch(
      () => undefined,
    );
}
