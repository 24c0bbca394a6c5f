import { DomainError, caseless, clip } from '@farhand/protocol';
import type { BigIntStats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileError } from '../../files/file-errors.js';
import { requireRegular, stampOf } from '../../files/open-file.js';
import { inBatches } from '../../pacing/batches.js';
import type { Project } from '../../projects/project.js';
import { statEntry } from './disk.js';
import { type FileStep, foldersAbove, pathsOfStep } from './steps.js';

/** How a set of steps meets what is on the disk. Paths are project-relative. */
interface Layout {
  /** The file or link that each path holds now. */
  existing: Map<string, BigIntStats>;
  /** Outermost first. */
  foldersToMake: string[];
  /** Those that stand where a file will go and hold only what the steps remove. Innermost first. */
  foldersToClear: string[];
}

/** Checks, without writing, that the steps are allowed and fit together and with the disk. */
export async function layOut(project: Project, steps: readonly FileStep[]): Promise<Layout> {
  const leaving = new Set(steps.flatMap(({ kind, path }) => (kind === 'delete' || kind === 'rename' ? [path] : [])));
  const arriving = steps.flatMap((step) => (step.kind === 'delete' ? [] : 'to' in step ? step.to : step.path));
  const named = new Set<string>();
  const restored = new Set(steps.flatMap(({ path, restores }) => (restores ? [path] : [])));
  for (const path of steps.flatMap(pathsOfStep)) {
    if (!restored.has(path)) admit(project, path);
    if (named.has(path)) throw new DomainError('duplicate_path', `${path} is named twice.`, 'Change it once.');
    named.add(path);
  }

  const look = (path: string): Promise<BigIntStats | undefined> =>
    statEntry(join(project.root, path)).catch((error: unknown) => {
      throw fileError(error, path);
    });
  const deleted = new Set(steps.flatMap(({ kind, path }) => (kind === 'delete' ? [path] : [])));
  const absentFolders = new Set<string>();
  const isUnderAbsent = (path: string): boolean => absentFolders.has(foldersAbove(path).at(-1) ?? '');
  for (const folder of new Set([...named].flatMap(foldersAbove))) {
    const stats = isUnderAbsent(folder) ? undefined : await look(folder);
    if (!stats || (deleted.has(folder) && !stats.isDirectory())) absentFolders.add(folder);
    else if (!stats.isDirectory()) throw notFolder(folder);
  }
  const needed = new Set(arriving.flatMap(foldersAbove));
  const clash = arriving.find((path) => needed.has(path));
  if (clash !== undefined) throw notFolder(clash);

  const existing = new Map<string, BigIntStats>();
  const foldersToClear: string[] = [];
  await inBatches([...named], async (path) => {
    const stats = isUnderAbsent(path) ? undefined : await look(path);
    if (stats?.isDirectory() && !leaving.has(path)) {
      foldersToClear.push(...(await emptiedFolders(project.root, path, deleted)));
    } else if (stats) {
      if (!stats.isSymbolicLink()) requireRegular(stats, path);
      existing.set(path, stats);
    }
  });
  forgetOtherSpellings(existing, leaving, arriving);

  for (const step of steps) {
    const stats = existing.get(step.path);
    if (step.seen !== undefined && step.seen !== (stats ? stampOf(stats) : null)) throw changedMeanwhile(step.path);
    if (step.kind === 'rename' && (!stats || existing.has(step.to)))
      throw changedMeanwhile(stats ? step.to : step.path);
  }
  return { existing, foldersToMake: [...needed].filter((folder) => absentFolders.has(folder)), foldersToClear };
}

export function changedMeanwhile(path: string): DomainError {
  return new DomainError(
    'stale_file_revision',
    `Another program changed ${clip(path, 200)} during this call.`,
    'Read it again, then retry.',
    { details: { path } },
  );
}

export function admit(project: Project, path: string): void {
  const name = clip(path, 200);
  if (path.split('/').some((part) => ['', '.', '..'].includes(part))) {
    throw new DomainError('invalid_path', `${name} is not a file's path.`, "Give it from the project's root.");
  }
  if (/(^|\/)\.git(\/|$)/i.test(path) || project.secrets.hides(path)) {
    throw new DomainError('sensitive_path', `${name} is a secret or Git's own data.`, 'Leave it out.');
  }
}

function notFolder(path: string): DomainError {
  return new DomainError(
    'not_directory',
    `${clip(path, 200)} is a file or link where a folder is needed.`,
    'Check the path.',
  );
}

async function emptiedFolders(root: string, folder: string, deleted: Set<string>): Promise<string[]> {
  const folders: string[] = [];
  for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) folders.push(...(await emptiedFolders(root, path, deleted)));
    else if (!deleted.has(path)) {
      throw new DomainError(
        'not_file',
        `A file cannot take the place of ${clip(folder, 200)}, a folder that still holds files.`,
        'Move or delete them first.',
      );
    }
  }
  return [...folders, folder];
}

/** Where the disk ignores letter case or Unicode form, a new name seems taken by the very file that is giving up the old one. */
function forgetOtherSpellings(existing: Map<string, BigIntStats>, leaving: Set<string>, arriving: string[]): void {
  const vacated = new Map([...leaving].map((path) => [caseless(path), existing.get(path)]));
  for (const path of arriving) {
    const stats = vacated.get(caseless(path));
    if (stats?.nlink === 1n && stats.ino === existing.get(path)?.ino) existing.delete(path);
  }
}
