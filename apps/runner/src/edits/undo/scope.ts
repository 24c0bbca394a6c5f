import { DomainError } from '@farhand/protocol';
import { posix, relative } from 'node:path';
import type { Project } from '../../projects/project.js';
import { foldersAbove } from '../transaction/steps.js';
import { type UndoRecord, isFolder, pathsOf, shownPath } from './undo-log.js';

/** The paths that a caller named. Without any, everything is in it. */
export type Scope = string[] | undefined;

export async function scopeOf(project: Project, paths: string[] | undefined): Promise<Scope> {
  if (!paths) return undefined;
  const names = paths.map(async (given) => {
    try {
      const resolved = await project.resolve(given).catch(() => undefined);
      // A link that leads out of the project can still be named itself.
      return resolved
        ? [resolved.path, resolved.realPath]
        : [relative(project.root, await project.resolveEntry(given))];
    } catch (error) {
      // A name only selects records, so that of a secret, or of Git's own data, gives nothing away.
      const isHidden = error instanceof DomainError && error.kind === 'sensitive_path';
      if (isHidden) return [posix.normalize(given).replace(/\/$/, '')];
      throw error;
    }
  });
  return [...new Set((await Promise.all(names)).flat())];
}

export function isIn(scope: Scope, path: string): boolean {
  return scope?.some((named) => named === '.' || named === path || path.startsWith(`${named}/`)) ?? true;
}

export function foldersOf(records: Iterable<UndoRecord>): Set<string> {
  return new Set([...records].flatMap(pathsOf).flatMap(foldersAbove));
}

/** The records of the paths that `isWanted` picks, and those tied to them by renames. */
export function withRenames(records: UndoRecord[], isWanted: (record: UndoRecord) => boolean): UndoRecord[] {
  const paths = new Set(records.filter(isWanted).flatMap(pathsOf));
  const touches = (record: UndoRecord): boolean => pathsOf(record).some((path) => paths.has(path));
  const renames = records.filter(({ to }) => to !== undefined);
  for (let known = 0; known < paths.size;) {
    known = paths.size;
    for (const path of renames.filter(touches).flatMap(pathsOf)) paths.add(path);
  }
  return records.filter(touches);
}

/** The records within the scope, with those of the folders that must come back for them or have no other use. */
export function chosen(records: UndoRecord[], scope: Scope): UndoRecord[] {
  const isNamed = (record: UndoRecord): boolean =>
    pathsOf(record).some((path) => isIn(scope, shownPath({ ...record, path })));
  const named = new Set(withRenames(records, isNamed));
  const above = foldersOf(named);
  const inUse = foldersOf(records.filter((record) => !named.has(record) && !isFolder(record)));
  const goesAlong = ({ path, before, after }: UndoRecord): boolean =>
    above.has(path.slice(0, -1)) && (before ? !after : !inUse.has(path.slice(0, -1)));
  return records.filter((record) => named.has(record) || (isFolder(record) && goesAlong(record)));
}
