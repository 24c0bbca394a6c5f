import { filterInTurns } from '../pacing/turns.js';
import type { SecretsPolicy } from '../projects/secrets-policy.js';
import { ABSENT, type Change, type Version } from './changes.js';
import { type RawPath, shown } from './raw-path.js';

const NOTICE = 'Withheld: its content was moved from or to a secret file.';
const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';

/** The ordinary paths that hold, or held, what a secret file did. */
export async function secretsMoved(
  changes: Change[],
  secrets: SecretsPolicy,
  workingFiles: () => Promise<Version[]>,
): Promise<Set<RawPath>> {
  const hides = ({ path }: Version): boolean => secrets.hides(shown(path));
  const gone = await filterInTurns(changes, ({ file }) => file.status === 'renamed' || file.status === 'deleted');
  const moved = gone.filter(({ before, after }) => hides(before) || hides(after));
  const paths = new Set(moved.flatMap(({ before, after }) => [before.path, after.path]));
  // Git sees no rename when the new name is untracked, or existed before.
  const ids = new Set(moved.map(({ before }) => before.id).filter((id) => id !== EMPTY_BLOB));
  if (ids.size === 0) return paths;
  for (const { path, id } of [...changes.map(({ after }) => after), ...(await workingFiles())]) {
    if (ids.has(id)) paths.add(path);
  }
  return paths;
}

/** Drops secret files, and replaces the content of the `moved` ones with a notice. */
export async function withholdSecrets(
  changes: Change[],
  secrets: SecretsPolicy,
  moved: Set<RawPath>,
): Promise<Change[]> {
  const hides = ({ path }: Version): boolean => secrets.hides(shown(path));
  const visible = await filterInTurns(changes, ({ before, after }) => !hides(before) || !hides(after));
  return visible.map((change) => {
    const { before, after } = change;
    if (hides(before)) return withheld({ ...change, before: { ...after, mode: ABSENT } }, 'added');
    if (hides(after)) return withheld({ ...change, after: { ...before, mode: ABSENT } }, 'deleted');
    return moved.has(before.path) || moved.has(after.path) ? { ...change, notice: NOTICE } : change;
  });
}

function withheld(change: Change, status: 'added' | 'deleted'): Change {
  return { ...change, notice: NOTICE, file: { path: shown(change.after.path), status, additions: 0, deletions: 0 } };
}
