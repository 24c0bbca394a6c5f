import { DomainError } from '@farhand/protocol';
import { join } from 'node:path';
import { withFile } from '../../files/open-file.js';
import { type Change, isUnhashed } from '../../git/changes.js';
import type { Git } from '../../git/git.js';
import { isFileMode } from '../../git/modes.js';
import { shown } from '../../git/raw-path.js';
import { KnownValues } from '../../masking/known-values.js';
import { textOf } from '../../masking/masked-lines.js';
import type { Masks } from '../../masking/masks.js';
import { PRIVATE_KEY, mayBeOfKey } from '../../masking/private-keys.js';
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
  const keyLines = await Promise.all(sides.map(async (read) => keyLinesIn(await read(), masks)));
  const keys = new KnownValues(keyLines.flatMap((found) => found ?? []));
  const masked = hide(diff, spansOf(keys.find(diff, 0, true)));
  return keyLines.includes(undefined) ? masked.split('\n').map(hideIfDoubtful).join('\n') : masked;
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

function keyLinesIn(bytes: Buffer | undefined, masks: Masks): string[] | undefined {
  if (!bytes) return undefined;
  const text = textOf(bytes);
  const keys = text.includes('PRIVATE KEY') ? masks.find(text).filter(({ kind }) => kind === PRIVATE_KEY) : [];
  return keys.flatMap(({ spans }) => spans.map(({ start, end }) => text.slice(start, end)));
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
