import { DomainError, sha256Hex } from '@farhand/protocol';
import { type Dirent, readFileSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isSettled, versionOf } from '../files/open-file.js';
import type { Project } from '../projects/project.js';
import { type Language, extensionOf } from './languages/language.js';

const MAX_ENTRIES = 500_000;
const MAX_HASHED_BYTES = 8 * 1024 * 1024;
const DEPENDENCIES = /(^|\/)(node_modules|site-packages)(\/|$)/;
const CACHES = /^(\.git|__pycache__|\.(next|nuxt|turbo|tox|nox|\w+_cache))$/;

/** `hash` is kept while a file is so new that another write could leave its times unchanged. */
interface Stamp {
  version: string;
  hash?: string;
}

/** What a language's server depends on in a project, at one moment. Paths are project-relative. */
export interface Scan {
  stamps: Map<string, Stamp>;
  /** Those of `stamps` whose change calls for a fresh server. */
  landmarks: string[];
  /** Secret files, and links that lead to one or out of the project. */
  hidden: string[];
}

export interface FileEvent {
  path: string;
  kind: 'created' | 'changed' | 'deleted';
}

export function isDependency(path: string): boolean {
  return DEPENDENCIES.test(path);
}

export function holdsNoSource(folderName: string): boolean {
  return isDependency(folderName) || CACHES.test(folderName);
}

/** Whether a folder with these entries is Cargo's output or a virtual environment. */
export function isGenerated(entries: Dirent[]): boolean {
  return entries.some(({ name }) => name === 'CACHEDIR.TAG' || name === 'pyvenv.cfg');
}

export function isReadBy({ languageIds, dataExtensions }: Language, path: string): boolean {
  const extension = extensionOf(path);
  return extension in languageIds || (dataExtensions?.includes(extension) ?? false);
}

/**
 * Looks at every file, ignored ones too, since generated code is often ignored. A watcher would be cheaper, but
 * nothing says when it has caught up with a command that has just ended.
 */
export async function scanProject(project: Project, language: Language, earlier?: Scan): Promise<Scan> {
  const scan: Scan = { stamps: new Map(), landmarks: [], hidden: [] };
  const folders = [''];
  let seen = 0;
  for (const folder of folders) {
    let entries = await readdir(join(project.root, folder), { withFileTypes: true }).catch(() => []);
    if ((seen += entries.length) > MAX_ENTRIES) {
      const message = `The project holds over ${MAX_ENTRIES} files, too many to keep a language server current.`;
      throw new DomainError('too_large', message, 'Register a folder inside it as a project.');
    }
    // Of a virtual environment, only the way to its site-packages.
    if (folder !== '' && isGenerated(entries)) entries = entries.filter(({ name }) => name === 'lib');
    for (const entry of entries) {
      const { name } = entry;
      const path = folder === '' ? name : `${folder}/${name}`;
      // They change with every job, which would restart the server each time.
      if (project.secrets.isFarhands(path)) continue;
      const isLandmark = language.restartOn.test(name) || language.custom?.restart_on.includes(name);
      // Cargo follows a link to its configuration, so the scan must.
      if ((entry.isDirectory() && !holdsNoSource(name)) || name.toLowerCase() === '.cargo') folders.push(path);
      else if (await isHidden(project, path, entry, language)) scan.hidden.push(path);
      else if (!isLandmark && isReadBy(language, name)) record(path);
      if (isLandmark && (!entry.isDirectory() || isDependency(name)) && record(path)) scan.landmarks.push(path);
    }
  }
  return scan;

  function record(path: string): boolean {
    const stamp = stampOf(join(project.root, path), earlier?.stamps.get(path));
    if (stamp) scan.stamps.set(path, stamp);
    return stamp !== undefined;
  }
}

export function changesBetween({ stamps: before }: Scan, { stamps: after }: Scan): FileEvent[] {
  const events: FileEvent[] = [];
  for (const [path, { version, hash }] of after) {
    const old = before.get(path);
    if (!old) events.push({ path, kind: 'created' });
    else if (old.version !== version || (old.hash ?? hash) !== hash) events.push({ path, kind: 'changed' });
  }
  for (const path of before.keys()) if (!after.has(path)) events.push({ path, kind: 'deleted' });
  return events;
}

async function isHidden(project: Project, path: string, entry: Dirent, language: Language): Promise<boolean> {
  if (!entry.isSymbolicLink() || !isReadBy(language, path)) return project.secrets.hides(path);
  return project.resolve(path).then(
    () => false,
    () => true,
  );
}

/** Synchronous, since a promise for each file costs several times the call itself. */
function stampOf(file: string, earlier: Stamp | undefined): Stamp | undefined {
  try {
    const stats = statSync(file, { bigint: true });
    const version = versionOf(stats);
    if (!stats.isFile()) return stats.isDirectory() ? { version } : undefined;
    if (stats.size > MAX_HASHED_BYTES || (isSettled(stats) && !earlier?.hash)) return { version };
    const hash = sha256Hex(readFileSync(file));
    if (!isSettled(stats) || hash !== earlier?.hash) return { version, hash };
    // It is as it was and has settled, so from now on its version speaks for it.
    delete earlier.hash;
    return { version };
  } catch {
    // It went meanwhile, or the server cannot read it either.
    return undefined;
  }
}
