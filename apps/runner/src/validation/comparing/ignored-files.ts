import { type Dirent, type Stats, readdirSync } from 'node:fs';
import { posix } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type RawPath, onDisk } from '../../git/raw-path.js';
import { lstat } from '../../snapshots/survey.js';

const INSTALLED = /^(node_modules|site-packages|bower_components|\.yarn|\.pnpm-store|\.bundle)$/;
/** Their tools notice any change in the source, or the checks clear them. */
const SAFE_CACHE = /^(\.git|__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.gradle|\.turbo|\.nx|.*\.egg-info)$/;
const CACHE_AMONG_PACKAGES = /node_modules\/\.(?!pnpm$|bin$|store$|bun$)[^/]*$/;
/** Cargo puts its programs this far down. All below is its own business. */
const TAGGED_DEPTH = 2;
const FOLDERS_PER_TURN = 100;

export interface Touched {
  path: RawPath;
  at: number;
}

export interface IgnoredFiles {
  /** Files and links that are neither source nor installed, and that changed in the period. */
  written: (Touched & { inCache: boolean })[];
  /** Files and folders of installed dependencies that changed in it. */
  installed: Touched[];
  /** When any of those last changed, in the period or before it. */
  installedAt: number;
}

/** Looks at all that lies in a project beside its source, for what has changed since a time. It follows no link. */
export async function surveyIgnored(root: string, source: Set<RawPath>, since: number): Promise<IgnoredFiles> {
  const found: IgnoredFiles = { written: [], installed: [], installedAt: 0 };
  const tracked = new Set([...source].flatMap((path) => /^(?:.*\/)?vendor(?=\/)/.exec(path)?.[0] ?? []));
  const note = (path: RawPath): void => {
    const at = changedAt(lstat(onDisk(root, path)));
    // An install that changes nothing may still link its programs anew.
    if (!path.includes('node_modules/.bin/')) found.installedAt = Math.max(found.installedAt, at);
    if (at >= since) found.installed.push({ path, at });
  };
  const folders: { dir: RawPath; isInstalled?: boolean; depthLeft?: number }[] = [{ dir: '.' }];
  for (const [index, { dir, ...inherited }] of folders.entries()) {
    if (index % FOLDERS_PER_TURN === FOLDERS_PER_TURN - 1) await nextTurn();
    const entries = entriesOf(root, dir);
    const has = (name: string): boolean => entries.some((entry) => entry.name === name);
    const name = posix.basename(dir);
    const isInstallation =
      INSTALLED.test(name) ||
      (dir !== '.' && (has('pyvenv.cfg') || has('conda-meta'))) ||
      (name === 'vendor' && !tracked.has(dir));
    const isInstalled = inherited.isInstalled === true || isInstallation;
    const depthLeft = inherited.depthLeft ?? (!isInstalled && has('CACHEDIR.TAG') ? TAGGED_DEPTH : undefined);
    // Caches come and go in the top folder, but a file that has left a package shows only in its folder's time.
    if (inherited.isInstalled && !has('__pycache__') && !/^(\.bin|node_modules)$/.test(name)) note(dir);
    for (const entry of entries) {
      const path = posix.join(dir, entry.name);
      if (source.has(path) || SAFE_CACHE.test(entry.name) || (entry.isDirectory() && CACHE_AMONG_PACKAGES.test(path)))
        continue;
      if (entry.isDirectory()) {
        if (depthLeft !== 1) folders.push({ dir: path, isInstalled, depthLeft: depthLeft && depthLeft - 1 });
        continue;
      }
      if (isInstalled || INSTALLED.test(entry.name) || entry.name.startsWith('.pnp.')) {
        if (!/node_modules\/\.[^/]*$/.test(path)) note(path);
        continue;
      }
      const at = changedAt(lstat(onDisk(root, path)));
      if (at >= since) found.written.push({ path, at, inCache: depthLeft !== undefined });
    }
  }
  return found;
}

/** Another name for a file, which pnpm, uv and undo all make, sets its change time too. */
export function changedAt(stats: Stats | undefined): number {
  return stats ? (stats.isFile() && stats.nlink > 1 ? Math.max(stats.mtimeMs, stats.birthtimeMs) : stats.ctimeMs) : 0;
}

function entriesOf(root: string, dir: RawPath): Dirent[] {
  try {
    return readdirSync(onDisk(root, dir), { withFileTypes: true, encoding: 'latin1' });
  } catch {
    return [];
  }
}
