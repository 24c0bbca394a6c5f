import { readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isWithin } from '../../files/is-within.js';
import { look } from '../../files/stamp.js';

const MAX_LINKS = 40;

/** What a confined program finds at a path and below it. Of two at one path, the later in this list wins. */
const KINDS = [
  /** An empty folder, or a file that cannot be opened. What lies in it can still be mounted. */
  'hidden',
  /** One of the machine's links, made again in a place that is hidden or private. `source` is its text. */
  'link',
  /** A folder of the sandbox's own. */
  'private',
  /** The same, starting with what the machine has there. */
  'cache',
  'readable',
  'writable',
  /** Read-only, in a place that is writable. */
  'protected',
  /** A read-only file, or a link, of the runner's making. */
  'stand-in',
  /** As `hidden`, but nothing in it is shown. */
  'secret',
] as const;

export interface Mount {
  kind: (typeof KINDS)[number];
  /** No folder on the way to it is a link, as the confined program sees it. */
  path: string;
  /** A real path that supplies the content, if `path` does not. */
  source?: string;
}

/** The machine as a confined program sees it: read-only, but for these. */
export interface Layout {
  /** A folder comes before what lies in it. */
  mounts: Mount[];
  /** Folders that must not be renamed. */
  pins: string[];
  /** Files that must not be made. No mount can keep them so without creating them. */
  absent: string[];
  /** The one job that has this layout. Programs that share a layout can look into each other. */
  owner?: string;
  /** A read-only folder that is to seem writable, and the folder of the runner's that takes the changes. */
  overlay?: { path: string; changes: string };
}

/** Inside the sandbox, where it keeps what programs need of the runner's making. */
export const INSIDE = '/run/farhand';

/** What a program finds at a path. */
export function kindAt(mounts: readonly Mount[], path: string): Mount['kind'] {
  return mounts.findLast((mount) => isWithin(mount.path, path))?.kind ?? 'readable';
}

/** Whether a place of this kind holds the machine's own files. */
export function isShown(kind: Mount['kind']): boolean {
  return kind === 'readable' || kind === 'writable' || kind === 'protected' || kind === 'cache';
}

/** Puts mounts in order, and drops those that would change nothing or take back what a wider one gave. */
export function arranged(wanted: Mount[]): Mount[] {
  const ranked = wanted.toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
  const winners = [...new Map(ranked.map((mount) => [mount.path, mount])).values()];
  const mounts: Mount[] = [];
  for (const mount of winners.sort((a, b) => (a.path < b.path ? -1 : 1))) {
    if (matters(mount, kindAt(mounts, mount.path))) mounts.push(mount);
  }
  return mounts;
}

/** The folders to pin so that nothing that is covered can be carried off to where it would not be. */
export function pinsFor(mounts: readonly Mount[]): string[] {
  const pins = new Set<string>();
  for (const { path } of mounts.filter(({ kind }) => kind !== 'writable')) {
    const around = mounts.findLast((other) => other.path !== path && isWithin(other.path, path));
    if (around?.kind !== 'writable') continue;
    for (let folder = dirname(path); folder !== around.path; folder = dirname(folder)) pins.add(folder);
  }
  return [...pins].sort();
}

/** The mount at the place that an absolute path leads to, and the links on the way. None if it leads nowhere. */
export function mountsAt(path: string, kind: Mount['kind'], source?: string): Mount[] {
  const links: Mount[] = [];
  const names = path.split('/');
  let real = '/';
  for (let name; (name = names.shift()) !== undefined;) {
    const next = join(real, name);
    const stats = look(next, { follow: false });
    if (!stats || links.length > MAX_LINKS) return [];
    if (stats.isSymbolicLink()) {
      const text = readlinkSync(next);
      links.push({ kind: 'link', path: next, source: text });
      names.unshift(...text.split('/'));
      if (text.startsWith('/')) real = '/';
    } else real = next;
  }
  // Hiding a place is no reason to show the way to it.
  return [...(kind === 'hidden' || kind === 'secret' ? [] : links), { kind, path: real, source }];
}

/** Nothing if the path leads nowhere. */
export function realOf(path: string): string | undefined {
  return mountsAt(path, 'hidden')[0]?.path;
}

function matters({ kind, source }: Mount, around: Mount['kind']): boolean {
  if (around === 'secret') return false;
  if (kind === 'readable') return !isShown(around) || source !== undefined;
  if (kind === 'link') return around === 'hidden' || around === 'private';
  if (kind === 'hidden') return around !== 'hidden' && around !== 'private';
  if (kind === 'writable') return around !== 'writable' || source !== undefined;
  if (kind === 'protected') return around === 'writable';
  return kind !== 'secret' || isShown(around);
}
