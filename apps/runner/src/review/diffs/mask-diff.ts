import { DomainError } from '@farhand/protocol';
import { join } from 'node:path';
import { withFile } from '../../files/open-file.js';
import { type Change, isUnhashed } from '../../git/changes.js';
import type { Git } from '../../git/git.js';
import { shown } from '../../git/raw-path.js';
import { textOf } from '../../masking/masked-lines.js';
import type { Masks } from '../../masking/masks.js';
import { PRIVATE_KEY } from '../../masking/private-keys.js';
import { MASK, withMasks } from '../../masking/sighting.js';
import { MAY_BE_OF_A_KEY } from '../../search/mask-key-lines.js';

/** How Git's modes for a file begin. */
const REGULAR_FILE = '100';
const MAX_FILE_BYTES = 8 * 1024 * 1024;
/** Git cuts a hunk's heading at 80 bytes, and then back to a whole character. */
const CUT_HEADING_BYTES = 77;
/** A line's sign or a hunk's range, and then the text that comes from the file. */
const OF_FILE = /^(@@ [^@]*@@ |[-+ ])(.*)$/s;

/** Reads one side of a diff whole. It gives nothing if that cannot be done. */
type Side = () => Promise<Buffer | undefined>;

/** Masks a unified diff. A hunk may hold the middle of a private key, which only its `sides` show to be one. */
export async function maskDiff(whole: string, masks: Masks, sides: Side[]): Promise<string> {
  const diff = withoutCutWords(whole);
  // A line keeps its sign, although `+` is also a letter of the keys that are masked.
  const spans = masks
    .spansIn(diff)
    .map(({ start, end }) => ({ start: diff[start - 1] === '\n' ? start + 1 : start, end }));
  const lines = withMasks(diff, spans).split('\n');
  const isDoubtful = (line: string): boolean =>
    !/^(---|\+\+\+) "?[ab]\//.test(line) && MAY_BE_OF_A_KEY.test(OF_FILE.exec(line)?.[2]?.trimEnd() ?? '');
  if (!lines.some(isDoubtful)) return lines.join('\n');
  const keyLines = await Promise.all(sides.map(async (read) => keyLinesIn(await read(), masks)));
  const parts = keyLines.flatMap((found) => found ?? []);
  const isOfKey = (run: string): boolean => keyLines.includes(undefined) || parts.some((part) => run.includes(part));
  const hide = (_line: string, lead: string, text: string): string =>
    lead + text.replace(/[A-Za-z\d+/=]{4,}/g, (run) => (isOfKey(run) ? MASK : run));
  return lines.map((line) => (isDoubtful(line) ? line.replace(OF_FILE, hide) : line)).join('\n');
}

/** No mask knows the first part of a secret, so the word that Git may have cut is left out. */
function withoutCutWords(diff: string): string {
  return diff.replace(/(?<=^|\n)(@@ [^@\n]*@@ )([^\n]*)/g, (line, range: string, heading: string) =>
    Buffer.byteLength(heading) < CUT_HEADING_BYTES ? line : `${range}${heading.replace(/\S+$/, '…')}`,
  );
}

function keyLinesIn(bytes: Buffer | undefined, masks: Masks): string[] | undefined {
  if (!bytes) return undefined;
  const text = textOf(bytes);
  const keys = text.includes('PRIVATE KEY') ? masks.find(text).filter(({ kind }) => kind === PRIVATE_KEY) : [];
  return keys.flatMap(({ spans }) => spans.map(({ start, end }) => text.slice(start, end)));
}

export function sidesOf({ source: { git, mount }, before, after }: Change): Side[] {
  return [before, after]
    .filter(({ mode }) => mode.startsWith(REGULAR_FILE))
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
