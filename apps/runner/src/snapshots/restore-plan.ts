import type { SkippedFile } from '@farhand/protocol';
import ignore, { type Ignore } from 'ignore';
import { isUtf8 } from 'node:buffer';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { type FileStep, foldersAbove } from '../edits/file-transactions.js';
import { ifMissing } from '../files/file-errors.js';
import { stampOf } from '../files/open-file.js';
import { ABSENT, type Change, type Version, listChanges } from '../git/changes.js';
import { LINK_MODE } from '../git/modes.js';
import { isSpellable, shown } from '../git/raw-path.js';
import { filterInTurns } from '../pacing/turns.js';
import type { Project } from '../projects/project.js';
import type { ObjectStore } from './object-store.js';
import { isStandIn } from './stand-in.js';

/** Every stand-in and every link's target is smaller. */
const SMALL_BYTES = 4097;
const PRELOADED_BYTES = 32 * 1024 * 1024;

/** The steps that turn the `current` snapshot into `target`. They replace nothing of which `current` has no copy. */
export async function planRestore(
  project: Project,
  objects: ObjectStore,
  current: string,
  target: string,
): Promise<{ steps: FileStep[]; skipped: SkippedFile[] }> {
  const all = await listChanges({ ...objects.since(current, target), noRenames: true });
  const changes = await filterInTurns(all, ({ file }) => !project.secrets.hides(file.path));
  const blobs = await preload(objects, changes);
  const wasIgnored = await ignoreRules(objects, target);
  const isCopied = ({ id }: Version): boolean => !isStandIn(blobs.get(id) ?? Buffer.alloc(0));
  const deleted = new Set(changes.filter(({ after }) => after.mode === ABSENT).map(({ file }) => file.path));

  const plan = async ({ before, after, file: { path } }: Change): Promise<FileStep | SkippedFile['reason']> => {
    if (!isSpellable(after.path)) return 'not_utf8';
    if (!isCopied(before) || !isCopied(after)) return 'not_copied';
    // What lies behind a link that is about to go is not at this path.
    const isReplaced = foldersAbove(path).some((folder) => deleted.has(folder));
    const stats = isReplaced ? undefined : await lstat(join(project.root, path), { bigint: true }).catch(ifMissing);
    const seen = stats && !stats.isDirectory() ? stampOf(stats) : undefined;
    if (after.mode === ABSENT) return wasIgnored(path) ? 'ignored' : { kind: 'delete', path, seen };
    if (before.mode === ABSENT && seen !== undefined) return 'ignored';
    const guarded = { path, seen: stats?.isDirectory() ? undefined : (seen ?? null) };
    const bytes = blobs.get(after.id);
    if (after.mode === LINK_MODE)
      return bytes && isUtf8(bytes) ? { kind: 'link', target: bytes.toString(), ...guarded } : 'not_utf8';
    const load = async (): Promise<Readable> => Readable.from((await objects.read([after.id])).values());
    return { kind: 'write', content: bytes ?? load, executable: after.mode === '100755', ...guarded };
  };

  const steps: FileStep[] = [];
  const skipped: SkippedFile[] = [];
  for (const change of changes) {
    const outcome = await plan(change);
    if (typeof outcome === 'string') skipped.push({ path: change.file.path, reason: outcome });
    else steps.push(outcome);
  }
  return { steps, skipped };
}

/** The small blobs of both sides, and as many others to be written as fit in memory: each later one costs a process. */
async function preload(objects: ObjectStore, changes: Change[]): Promise<Map<string, Buffer>> {
  const sizes = await objects.sizes(changes.flatMap(({ before, after }) => [before.id, after.id]));
  const toWrite = new Set(changes.map(({ after }) => after.id));
  let left = PRELOADED_BYTES;
  const wanted = [...sizes].filter(([id, size]) => size < SMALL_BYTES || (toWrite.has(id) && (left -= size) >= 0));
  return objects.read(wanted.map(([id]) => id));
}

/** A snapshot lacks the files that its own .gitignore files name, which does not mean that they were not there. */
async function ignoreRules(objects: ObjectStore, tree: string): Promise<(path: string) => boolean> {
  const files = (await objects.entries(tree)).filter(({ path }) => /(^|\/)\.gitignore$/.test(path));
  const blobs = await objects.read(files.map(({ id }) => id));
  const rules = new Map<string, Ignore>();
  for (const { path, id } of files) {
    const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(blobs.get(id)?.toString() ?? '');
    rules.set(shown(path).slice(0, -'.gitignore'.length), patterns);
  }
  return (path) =>
    ['', ...foldersAbove(path).map((folder) => `${folder}/`)].reduce((ignored, folder) => {
      const verdict = rules.get(folder)?.test(path.slice(folder.length));
      return verdict?.ignored === true || (ignored && verdict?.unignored !== true);
    }, false);
}
