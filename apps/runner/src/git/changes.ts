import { type ChangedFile, sha256Url } from '@farhand/protocol';
import type { Git } from './git.js';
import { BY_MAGIC, type RawPath, fields, pathspecs, shown } from './raw-path.js';

/** Two states that one Git command can compare. */
export interface DiffSource {
  git: Git;
  /** The plumbing command and its operands, such as `diff-tree A B`. */
  command: string[];
  /** What to put before its paths to make them the project's. */
  mount: RawPath;
  /** Its newer side is the working files as they are now. */
  endsAtWorkingFiles: boolean;
  /** A moved file is a deletion and an addition. */
  noRenames?: boolean;
}

/** One side of a change. An absent file has the mode `000000`, and Git gives no id for a file that it has not hashed. */
export interface Version {
  path: RawPath;
  mode: string;
  id: string;
}

export interface Change {
  source: DiffSource;
  before: Version;
  after: Version;
  file: ChangedFile;
  /** Stands in the diff for content that cannot or must not be shown. */
  notice?: string;
}

export const ABSENT = '000000';
const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

export function isUnhashed({ id }: Version): boolean {
  return /^0+$/.test(id);
}

/** Flags that make the listing and the patch of a source agree, whatever the repository's settings. */
export function diffCommand({ command: [name = '', ...operands], noRenames }: DiffSource, flags: string[]): string[] {
  const renames = noRenames ? ['--no-renames'] : ['--find-renames', '-l1000'];
  return [name, '-r', '--relative', '--no-color', ...renames, ...flags, ...operands];
}

/** Every file that differs, secrets included, with its line counts. */
export async function listChanges(source: DiffSource, paths: RawPath[] = []): Promise<Change[]> {
  const output = await source.git.run(
    [...diffCommand(source, ['-z', '--raw', '--numstat']), '--', ...pathspecs(paths)],
    BY_MAGIC,
  );
  const records = fields(output).values();
  const nextPath = (): RawPath => source.mount + (records.next().value ?? '');
  const listed = new Map<RawPath, Pick<Change, 'before' | 'after' | 'notice'> & Pick<ChangedFile, 'status'>>();
  const changes: Change[] = [];
  for (const record of records) {
    if (record.startsWith(':')) {
      const [oldMode = '', mode = '', oldId = '', id = '', letters = ''] = record.slice(1).split(' ');
      const status = STATUSES[letters.charAt(0)] ?? 'modified';
      const from = nextPath();
      const path = status === 'renamed' ? nextPath() : from;
      const notice = letters === 'U' ? 'Unmerged: it has conflicts to resolve.' : undefined;
      listed.set(path, { status, notice, before: { path: from, mode: oldMode, id: oldId }, after: { path, mode, id } });
      continue;
    }
    // Counts follow all the raw records. A file that was only touched has a raw record, but no counts.
    const [, added = '', deleted = '', name = ''] = /^(\S+)\t(\S+)\t([^]*)$/.exec(record) ?? [];
    if (name === '') nextPath();
    const entry = listed.get(name === '' ? nextPath() : source.mount + name);
    if (!entry) continue;
    const { status, before, after, notice } = entry;
    const file: ChangedFile = {
      path: shown(after.path),
      status,
      ...(status === 'renamed' && { from: shown(before.path) }),
      additions: Number(added) || 0,
      deletions: Number(deleted) || 0,
      ...(added === '-' && { binary: true }),
    };
    changes.push({ source, before, after, file, notice });
  }
  return changes;
}

/** Names a change from a session's start by where it ends. */
export function outcomeKey({ before, after }: Pick<Change, 'before' | 'after'>): string {
  return sha256Url([before.path, after.path, after.mode, after.id].join('\0'), 12);
}
