import { sha256Hex } from '@farhand/protocol';
import { posix } from 'node:path';
import { gitPartOf } from '../edits/undo/undo-log.js';
import { UndoStore } from '../edits/undo/undo-store.js';
import { ABSENT } from '../git/changes.js';
import { Git } from '../git/git.js';
import { type RawPath, fields, onDisk, raw } from '../git/raw-path.js';
import { findRepository } from '../git/repository.js';
import { UNTRACKED_SOURCE } from '../git/tool-caches.js';
import type { Project } from '../projects/project.js';
import type { TreeEntry } from './object-store.js';
import type { ProjectSnapshots, Trail } from './project-snapshots.js';
import { lstat } from './survey.js';

/** Only so many earlier sessions are looked at, so that opening one stays quick. */
const FOLLOWED_TRAILS = 20;
const FOLLOWED_ACCEPTANCES = 5;

/**
 * The files of a tree that earlier sessions changed and that no person has accepted or committed, as they were before
 * those sessions. Without this, opening a new session would turn a failure into an old one.
 */
export async function findUnaccepted(
  project: Project,
  snapshots: ProjectSnapshots,
  tree: string,
): Promise<{ files: TreeEntry[]; origin?: Trail }> {
  const trails = (await snapshots.trails.all()).sort((a, b) => b.openedAt - a.openedAt);
  const earlier = new Map<RawPath, TreeEntry>();
  let uncommitted: Promise<(path: RawPath) => boolean> | undefined;
  const isUncommitted = async (path: RawPath): Promise<boolean> =>
    (await (uncommitted ??= uncommittedIn(project)))(path);
  let followed = 0;
  let origin: Trail | undefined;
  for (const trail of trails) {
    const isBusy =
      trail.base !== tree &&
      (trail.seen.length > 0 ||
        snapshots.activeAt.has(trail.sessionId) ||
        (await new UndoStore(project, trail.sessionId).exists()));
    const left =
      isBusy && followed++ < FOLLOWED_TRAILS ? await leftBy(trail, project, snapshots, tree, isUncommitted) : [];
    // The oldest comes last, and wins.
    for (const entry of left) earlier.set(entry.path, entry);
    if (left.length > 0) origin = trail;
    if (left.length > 0 || (await snapshots.baselines.get(trail.sessionId))) continue;
    await snapshots.trails.delete(trail.sessionId);
    snapshots.activeAt.delete(trail.sessionId);
  }
  return { files: [...earlier.values()], origin };
}

async function leftBy(
  { sessionId, base, seen, openedAt }: Trail,
  project: Project,
  { objects, accepted, activeAt }: ProjectSnapshots,
  tree: string,
  isUncommitted: (path: RawPath) => Promise<boolean>,
): Promise<TreeEntry[]> {
  const changes = await objects.differences(base, tree);
  const acceptances = (await accepted.all()).filter(({ at }) => at > openedAt).sort((a, b) => b.at - a.at);
  // A person who accepts work has judged the files as it has them.
  const unjudged: Set<RawPath>[] = [];
  for (const acceptance of acceptances.slice(0, FOLLOWED_ACCEPTANCES))
    unjudged.push(new Set((await objects.differences(acceptance.tree, tree)).map(({ after }) => after.path)));
  const { records } = await new UndoStore(project, sessionId).load();
  const written = new Map(records.map(({ path, to = path, after }) => [raw(to), after?.sha256]));
  for (const { path, to } of records)
    if (to !== undefined && !written.has(raw(path))) written.set(raw(path), undefined);
  const hasCommitted = records.some((record) => gitPartOf(record) === 'ref');
  const observed = new Map(seen);
  const isAsWritten = async ({ path, mode, id }: TreeEntry): Promise<boolean> => {
    if (mode === ABSENT) return written.get(path) === undefined;
    const content = (await objects.read([id])).get(id) ?? '';
    return written.get(path) === sha256Hex(content);
  };

  const left: TreeEntry[] = [];
  for (const { before, after } of changes) {
    const { path, id } = after;
    const wasSeen = observed.get(path) === id || changedAt(project.root, path) < (activeAt.get(sessionId) ?? 0);
    if ((!wasSeen && !written.has(path)) || unjudged.some((paths) => !paths.has(path))) continue;
    // A commit is a person's acceptance, unless the session made it.
    if ((await isUncommitted(path)) || (hasCommitted && (wasSeen || (await isAsWritten(after))))) left.push(before);
  }
  return left;
}

/** A deletion shows in the time of the nearest folder that is left. */
function changedAt(root: string, path: RawPath): number {
  return lstat(onDisk(root, path))?.ctimeMs ?? (path === '.' ? Infinity : changedAt(root, posix.dirname(path)));
}

async function uncommittedIn({ root }: Project): Promise<(path: RawPath) => boolean> {
  const { git } = await findRepository(new Git(root));
  const changed = await git?.attempt(['diff-index', '--relative', '-z', '--numstat', '--no-renames', 'HEAD', '--']);
  if (!git || changed?.exitCode !== 0) return () => true;
  const untracked = fields(await git.run(['ls-files', '-z', ...UNTRACKED_SOURCE]));
  const paths = new Set([...fields(changed.stdout).map((record) => record.replace(/^\S+\t\S+\t/, '')), ...untracked]);
  // A submodule or a nested repository is listed whole.
  return (path) =>
    path.split('/').some((_, at, names) => {
      const folder = names.slice(0, at + 1).join('/');
      return paths.has(folder) || paths.has(`${folder}/`);
    });
}
