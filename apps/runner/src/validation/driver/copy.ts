import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { isWithin } from '../../files/is-within.js';
import { onDisk, raw, shown } from '../../git/raw-path.js';

/** Installers write the project's path into these, and it is safe to put another there. */
const MOVABLE =
  /\.(pth|egg-link)$|(^|\/)(__editable__[^/]*\.py|_editable[^/]*\.py|(\.?venv\/bin|node_modules\/\.bin)\/[^/]+)$/;
/** These hold the path of the source that they were made for. */
const ANCHORED = /(^|\/)(CMakeCache\.txt|build\.ninja|config\.status)$/;
const SMALL_BYTES = 64 * 1024;

/** Copies a project with its installed dependencies. Returns the paths in it that still lead back to the folder. */
export function copyProject(folder: string, copy: string): string[] {
  const anchors: string[] = [];

  const copyLink = (path: string): void => {
    const text = readlinkSync(onDisk(folder, path));
    const target = resolve(folder, dirname(shown(path)), text);
    const isInside = isWithin(folder, target);
    symlinkSync(isInside ? text.replace(folder, () => copy) : target, onDisk(copy, path));
    if (!isInside && path.endsWith('node_modules') && linksBack(target, folder)) anchors.push(shown(path));
  };

  const copyFile = (path: string): void => {
    const [from, to] = [onDisk(folder, path), onDisk(copy, path)];
    const { size, atime, mtime } = statSync(from);
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
    if (ANCHORED.test(path)) anchors.push(shown(path));
    if (size < SMALL_BYTES && MOVABLE.test(path) && !readFileSync(to).includes(0))
      writeFileSync(
        to,
        readFileSync(to, 'latin1').replaceAll(raw(folder), () => raw(copy)),
        'latin1',
      );
    utimesSync(to, atime, mtime);
  };

  const copyFolder = (dir: string): void => {
    mkdirSync(onDisk(copy, dir), { recursive: true });
    for (const entry of readdirSync(onDisk(folder, dir), { withFileTypes: true, encoding: 'latin1' })) {
      const path = join(dir, entry.name);
      try {
        if (entry.isSymbolicLink()) copyLink(path);
        // A worktree's .git file would let the copy change the real index.
        else if (entry.isFile() && entry.name !== '.git') copyFile(path);
        else if (entry.isDirectory() && path.endsWith('.git/objects')) borrowObjects(folder, copy, shown(path));
        else if (entry.isDirectory() && !isBuildCache(join(folder, shown(path)), copy)) copyFolder(path);
      } catch (error) {
        // What the check could not have read in the folder is missing from the copy.
        if (!['EACCES', 'EPERM', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      }
    }
  };

  copyFolder('.');
  // A project inside a larger one finds packages above itself.
  const above = foldersAbove(folder)
    .map((dir) => join(dir, 'node_modules'))
    .find((path) => existsSync(path));
  if (above) symlinkSync(above, join(dirname(copy), 'node_modules'));
  if (above && linksBack(above, folder)) anchors.push(relative(folder, above));
  return anchors;
}

function foldersAbove(path: string): string[] {
  return path === dirname(path) ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

function borrowObjects(folder: string, copy: string, path: string): void {
  mkdirSync(join(copy, path, 'info'), { recursive: true });
  writeFileSync(join(copy, path, 'info', 'alternates'), `${join(folder, path)}\n`);
}

/** Cargo's output can be many times the size of the rest, and is of no use under another path. */
function isBuildCache(dir: string, copy: string): boolean {
  return isWithin(dir, copy) || (existsSync(join(dir, 'CACHEDIR.TAG')) && existsSync(join(dir, '.rustc_info.json')));
}

/** Whether packages that lie outside the project include one of the project's own. */
function linksBack(modules: string, folder: string): boolean {
  const entries = (dir: string): string[] => (existsSync(dir) ? readdirSync(dir).map((name) => join(dir, name)) : []);
  const packages = entries(modules).flatMap((path) => (relative(modules, path).startsWith('@') ? entries(path) : path));
  return packages.some((path) => existsSync(path) && isWithin(folder, realpathSync(path)));
}
