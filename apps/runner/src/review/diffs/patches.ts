import { DomainError } from '@farhand/protocol';
import { type Change, type DiffSource, diffCommand, isUnhashed } from '../../git/changes.js';
import { BY_MAGIC, type RawPath, pathspecs, shown } from '../../git/raw-path.js';

const BATCH = { files: 100, lines: 3000, bytes: 4 * 1024 * 1024 };
const ESCAPES: Record<string, string> = {
  '\x07': 'a',
  '\b': 'b',
  '\t': 't',
  '\n': 'n',
  '\v': 'v',
  '\f': 'f',
  '\r': 'r',
  '"': '"',
  '\\': '\\',
};

/** Each change with its unified diff. Git is asked for a few files at a time, so a reader who stops early pays little. */
export async function* patches(changes: Change[]): AsyncGenerator<[Change, string]> {
  for (const batch of batches(changes)) {
    const together = await sections(batch, BATCH.bytes).catch((error: unknown) => {
      if (error instanceof DomainError && error.kind === 'too_large') return undefined;
      throw error;
    });
    for (const change of batch) {
      const header = headerOf(change);
      if (change.notice !== undefined) {
        yield [change, shown(`${header}\n${change.notice}\n`)];
        continue;
      }
      // Among a few files, Git may pair renames differently than it did among all.
      const text = together?.get(header) ?? (await sections([change])).get(header);
      if (text === undefined) {
        throw new DomainError('snapshot_changed', `${change.file.path} changed while it was being compared.`, 'Retry.');
      }
      yield [change, shown(text)];
    }
  }
}

/** Git counts a binary file that was only touched as changed. It compares the content only when it makes a patch. */
export async function withoutTouched(changes: Change[]): Promise<Change[]> {
  const unproven = changes.filter(
    ({ file, after, notice }) => file.binary && file.status === 'modified' && isUnhashed(after) && !notice,
  );
  const same = new Set<Change>();
  for (const batch of batches(unproven)) {
    const differing = await sections(batch);
    for (const change of batch) if (!differing.has(headerOf(change))) same.add(change);
  }
  return changes.filter((change) => !same.has(change));
}

function* batches(changes: Change[]): Generator<Change[]> {
  let batch: Change[] = [];
  let lines = 0;
  for (const change of changes) {
    const size = change.file.additions + change.file.deletions;
    const [first] = batch;
    if (first && (first.source !== change.source || batch.length === BATCH.files || lines + size > BATCH.lines)) {
      yield batch;
      [batch, lines] = [[], 0];
    }
    batch.push(change);
    lines += size;
  }
  if (batch.length > 0) yield batch;
}

/** The diffs of changes from one source, by their first line. */
async function sections(changes: Change[], maxBytes?: number): Promise<Map<string, string>> {
  const wanted = changes.filter(({ notice }) => notice === undefined);
  const found = new Map<string, string>();
  const source = wanted[0]?.source;
  if (!source) return found;
  const paths = new Set(wanted.flatMap(({ before, after }) => [before.path, after.path]));
  const within = pathspecs([...paths].map((path) => path.slice(source.mount.length)));
  const output = await source.git.run([...patchCommand(source), '--', ...within], { ...BY_MAGIC, maxBytes });
  for (const section of output.toString('latin1').split(/(?<=\n)(?=diff --git )/)) {
    const header = section.slice(0, section.indexOf('\n'));
    // A file that became a link has two sections. Blob ids tell a reader nothing.
    found.set(header, (found.get(header) ?? '') + section.replace(/\nindex [^\n]*/, ''));
  }
  return found;
}

function patchCommand(source: DiffSource): string[] {
  const mount = shown(source.mount);
  return diffCommand(source, ['--patch', '--unified=3', `--src-prefix=a/${mount}`, `--dst-prefix=b/${mount}`]);
}

function headerOf({ before, after }: Change): string {
  return `diff --git ${quoted(`a/${before.path}`)} ${quoted(`b/${after.path}`)}`;
}

/** As Git writes a path with core.quotePath off. */
function quoted(path: RawPath): string {
  const escaped = path.replace(
    /[^ -~\x80-\xff]|["\\]/g,
    (byte) => `\\${ESCAPES[byte] ?? byte.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return escaped === path ? path : `"${escaped}"`;
}
