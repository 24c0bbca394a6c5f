import { DomainError, FileInTheWay, type OutputOf, draftCommit } from '@farhand/protocol';
import { ABSENT } from '../../git/changes.js';
import { type RawPath, shown } from '../../git/raw-path.js';
import { SecretsPolicy } from '../../projects/secrets-policy.js';
import type { Difference, TreeEntry } from '../../snapshots/object-store.js';
import { type KeptRevision, ProjectSnapshots } from '../../snapshots/project-snapshots.js';
import { Converter, type Entries } from './converter.js';

const GITLINK = '160000';

interface Work {
  kept: KeptRevision;
  /** The chosen ones. */
  changes: Difference[];
  snapshots: ProjectSnapshots;
  converter: Converter;
  secrets: SecretsPolicy;
}

/** The commit that a session began on, and how the folder then differed from it. */
interface Start {
  committed: Entries;
  /** Each path that differed, with what Git would have made of it if it was tracked and there. */
  uncommitted: Map<RawPath, TreeEntry | undefined>;
  isInSubmodule: (path: RawPath) => boolean;
}

/** The session's opening commit with the chosen changes. What was uncommitted before the session stays out, even in the same file. */
export async function draft(work: Work): Promise<OutputOf<typeof draftCommit>> {
  const { kept, changes, snapshots, converter } = work;
  const start = await startOf(work);
  const { entries, merged, obstacles } = await place(work, start);
  if (obstacles.length > 0) return { obstacles };
  if (entries.every((entry) => isSame(entry, start.committed.get(entry.path))))
    throw new DomainError(
      'commit_refused',
      'To Git, the chosen files have not changed.',
      'There is nothing to deliver.',
    );
  const tree = await converter.treeWith(kept.head, entries);

  const dirty = [...start.uncommitted.keys()];
  const base = await snapshots.mix(kept.base, async () => [
    ...dirty.filter((path) => !start.committed.has(path)).map(absent),
    ...(await converter.checkedOut(
      kept.head,
      dirty.filter((path) => start.committed.has(path)),
    )),
  ]);
  const source = await snapshots.mix(base, async () => [
    ...changes.flatMap(({ after }) => (merged.has(after.path) ? [] : after)),
    ...(await converter.checkedOut(tree, [...merged])),
  ]);
  return { tree, parent: kept.head, candidate: { base, tree: source, openedAt: kept.openedAt } };
}

async function startOf({ kept: { head, base }, snapshots, converter, secrets }: Work): Promise<Start> {
  const [committed, opening] = await Promise.all([converter.entriesOf(head), snapshots.objects.entries(base)]);
  const submodules = [...committed.values()].filter(({ mode }) => mode === GITLINK);
  const isInSubmodule = (path: RawPath): boolean => submodules.some((link) => `${path}/`.startsWith(`${link.path}/`));
  const unlike = opening.filter((file) => !isSame(file, committed.get(file.path)) && !isInSubmodule(file.path));
  const { entries, refused } = await converter.added(
    head,
    base,
    unlike.filter(({ path }) => committed.has(path)),
  );

  const uncommitted: Start['uncommitted'] = new Map();
  for (const { path } of unlike) {
    if (!committed.has(path)) uncommitted.set(path, undefined);
    else if (!refused.has(path) && !isSame(entries.get(path), committed.get(path)))
      uncommitted.set(path, entries.get(path));
  }
  const present = new Set(opening.map(({ path }) => path));
  for (const { path, mode } of committed.values())
    if (!present.has(path) && mode !== GITLINK && !secrets.hides(shown(path))) uncommitted.set(path, undefined);
  return { committed, uncommitted, isInSubmodule };
}

/** Each change as an entry of the commit, or as an obstacle. `merged` are those that had to be parted from earlier lines. */
async function place(
  { kept, changes, converter }: Work,
  { committed, uncommitted, isInSubmodule }: Start,
): Promise<{ entries: TreeEntry[]; merged: Set<RawPath>; obstacles: FileInTheWay[] }> {
  const withheld = new Set(kept.withheld);
  const objectionTo = (path: RawPath): string | undefined =>
    withheld.has(path)
      ? 'its content was moved from or to a secret file'
      : isInSubmodule(path)
        ? 'it is in a submodule'
        : undefined;
  const written = changes.flatMap(({ after }) => (after.mode === ABSENT || objectionTo(after.path) ? [] : after));
  const added = await converter.added(kept.head, kept.tree, written, { keepsLfs: true });
  const merged = new Set<RawPath>();

  const entryFor = async ({ before, after }: Difference): Promise<TreeEntry | string> => {
    const { path } = after;
    const objection = objectionTo(path) ?? added.refused.get(path);
    const entry = after.mode === ABSENT ? after : added.entries.get(path);
    if (objection !== undefined || !entry) return objection ?? 'Git does not allow its name';
    const [parents, opening] = [committed.get(path), uncommitted.get(path)];
    const isWhole = before.mode === ABSENT || after.mode === ABSENT;
    if (isWhole || !uncommitted.has(path) || isSame(entry, parents)) return entry;
    if (!parents || !opening) return 'it was there before the session, and has never been committed';
    const id = await converter.merged(parents.id, opening.id, entry.id);
    if (id === undefined) return 'the session changed lines that were uncommitted when it began';
    merged.add(path);
    return { path, id, mode: entry.mode === opening.mode ? parents.mode : entry.mode };
  };

  const entries: TreeEntry[] = [];
  const obstacles: FileInTheWay[] = [];
  for (const change of changes) {
    const found = await entryFor(change);
    if (typeof found === 'string') obstacles.push({ path: shown(change.after.path), reason: found });
    else entries.push(found);
  }
  return { entries, merged, obstacles };
}

function isSame(one: TreeEntry | undefined, other: TreeEntry | undefined): boolean {
  return one?.mode === ABSENT ? other === undefined : one?.mode === other?.mode && one?.id === other?.id;
}

function absent(path: RawPath): TreeEntry {
  return { path, mode: ABSENT, id: '0'.repeat(40) };
}
