import { stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isWithin, reachable } from '../../files/real-path.js';

/** What a confined command finds at a real path and below it. Of two at one path, the later in this list wins. */
const ACCESS = ['absent', 'readable', 'writable', 'protected', 'secret'] as const;

export interface Mount {
  path: string;
  /** `absent` and `readable` give way to a place that the command is granted; `protected` and `secret` do not. */
  access: (typeof ACCESS)[number];
  /** Where the content comes from, if not from `path`. */
  source?: string;
}

export async function mountsAt(paths: readonly string[], access: Mount['access']): Promise<Mount[]> {
  const reals = await Promise.all(paths.map(reachable));
  return reals.flatMap((path) => (path === undefined ? [] : [{ path, access }]));
}

/** bubblewrap applies its arguments in order, so a folder must come before what lies in it. */
export async function mountArguments(mounts: Mount[]): Promise<string[]> {
  const ranked = mounts.toSorted((a, b) => ACCESS.indexOf(a.access) - ACCESS.indexOf(b.access));
  const winners = [...new Map(ranked.map((mount) => [mount.path, mount])).values()];
  const args: string[] = [];
  const seals: string[] = [];
  for (const { path, access, source = path } of winners.sort((a, b) => a.path.length - b.path.length)) {
    const found = await stat(source).catch(() => undefined);
    if (!found) continue;
    if (access === 'writable') args.push('--bind', source, path);
    else if (access === 'readable' || access === 'protected') args.push('--ro-bind', source, path);
    // It cannot be opened. An empty stand-in could be taken for the content, and committed.
    else if (!found.isDirectory()) args.push('--ro-bind', '/dev/null', path);
    else {
      args.push('--tmpfs', path);
      seals.push('--remount-ro', path);
    }
  }
  return [...args, ...seals];
}

/**
 * Keeps the folders above guarded paths from being renamed, which would move a secret to where the next survey does
 * not look, or make room for another `.git`. Linux will not rename a mount point, even one that a later mount covers.
 * These go first and are covered, so files still move freely in and out of those folders.
 */
export function pinArguments(roots: string[], guarded: Mount[]): string[] {
  const pinned = new Set<string>();
  const inside = (folder: string): boolean => roots.some((root) => folder !== root && isWithin(root, folder));
  for (const { path } of guarded)
    for (let folder = dirname(path); inside(folder); folder = dirname(folder)) pinned.add(folder);
  return [...pinned].sort().flatMap((folder) => ['--ro-bind', folder, folder]);
}
