import { DomainError, FileInTheWay, type OutputOf, draftCommit } from '@farhand/protocol';
import { ABSENT } from '../../git/changes.js';
import { SUBMODULE_MODE } from '../../git/modes.js';
import { type RawPath, shown } from '../../git/raw-path.js';
import { SecretsPolicy } from '../../projects/secrets-policy.js';
import type { Difference, TreeEntry } from '../../snapshots/object-store.js';
import { type KeptRevision, ProjectSnapshots } from '../../snapshots/project-snapshots.js';
import { Converter, type Entries, holdsAttributes } from './converter.js';

interface Work {
  kept: KeptRevision;
  /** From each moved file's new path to its old one. */
  origins: Map<RawPath, RawPath>;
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
  submodules: TreeEntry[];
}

/** The session's opening commit with the chosen changes. What was uncommitted before the session stays out, even in the same file. */
export async function draft(work: Work): Promise<OutputOf<typeof draftCommit>> {
  const { kept, changes, snapshots, converter } = work;
  const start = await startOf(work, kept.head, kept.base);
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
  const candidate = { base, tree: source, openedAt: kept.openedAt };
  return { tree, parent: kept.head, candidate, unlikeSubmodule: await findUnlikeSubmodule(work, start, kept.base) };
}

/** A commit names a submodule's commit, so checks that ran with other files in it say nothing of the commit. */
async function findUnlikeSubmodule(work: Work, { submodules }: Start, snapshot: string): Promise<string | undefined> {
  for (const { path, id } of submodules) {
    const { exitCode, stdout } = await work.snapshots.objects
      .git()
      .attempt(['rev-parse', '--verify', '--quiet', `${snapshot}:${shown(path)}`]);
    if (exitCode !== 0) continue;
    const [files, converter] = [stdout.toString().trim(), await work.converter.within(path)];
    const inner = converter && { ...work, converter };
    const start = inner && (await converter.hasCommit(id)) ? await startOf(inner, id, files) : undefined;
    if (!inner || !start || start.uncommitted.size > 0 || (await findUnlikeSubmodule(inner, start, files)))
      return shown(path);
  }
  return undefined;
}

function liesIn(submodules: TreeEntry[], path: RawPath): boolean {
  return submodules.some((link) => `${path}/`.startsWith(`${link.path}/`));
}

async function startOf(
  { snapshots, converter, secrets }: Work,
  head: string | undefined,
  base: string,
): Promise<Start> {
  const [committed, opening] = await Promise.all([converter.entriesOf(head), snapshots.objects.entries(base)]);
  const submodules = [...committed.values()].filter(({ mode }) => mode === SUBMODULE_MODE);
  const unlike = opening.filter((file) => !isSame(file, committed.get(file.path)) && !liesIn(submodules, file.path));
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
    if (!present.has(path) && mode !== SUBMODULE_MODE && !secrets.hides(shown(path))) uncommitted.set(path, undefined);
  return { committed, uncommitted, submodules };
}

/** Each change as an entry of the commit, or as an obstacle. `merged` are those that had to be parted from earlier lines. */
async function place(
  { kept, changes, origins, converter }: Work,
  { committed, uncommitted, submodules }: Start,
): Promise<{ entries: TreeEntry[]; merged: Set<RawPath>; obstacles: FileInTheWay[] }> {
  const withheld = new Set(kept.withheld);
  const objectionTo = (path: RawPath): string | undefined =>
    withheld.has(path)
      ? 'its content was moved from or to a secret file'
      : liesIn(submodules, path)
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
    // A moved file takes its uncommitted lines along, and its diff does not show them.
    const origin = origins.get(path) ?? path;
    const [parents, opening] = [committed.get(origin), uncommitted.get(origin)];
    const isShownWhole = (before.mode === ABSENT && origin === path) || after.mode === ABSENT;
    if (isShownWhole || !uncommitted.has(origin) || isSame(entry, parents)) return entry;
    if (!parents || !opening) return 'it was there before the session, and has never been committed';
    const id = holdsAttributes(path) ? undefined : await converter.merged(parents.id, opening.id, entry.id);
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
