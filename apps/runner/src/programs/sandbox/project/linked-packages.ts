import { basename, join } from 'node:path';
import { isWithin } from '../../../files/is-within.js';
import { FileMemo, look } from '../../../files/stamp.js';
import { entriesIn } from '../machine/toolchains.js';
import { type Mount, mountsAt, realOf } from '../mounts.js';

interface Link {
  link: string;
  target: string;
}

/** Finds the packages that `npm link` or a `file:` dependency brings in from outside a project. */
export class LinkedPackages {
  private readonly memo = new FileMemo<Link[]>();

  /** `folders` are each a `node_modules` under `area`. */
  async mounts(area: string, folders: string[], trusts: (link: string, target: string) => boolean): Promise<Mount[]> {
    const mounts: Mount[] = [];
    for (const folder of folders) {
      for (const { link, target } of await this.memo.get(folder, (reads) => linksOutOf(area, folder, reads))) {
        const found = mountsAt(link, 'readable');
        if (found.at(-1)?.path === target && trusts(link, target)) mounts.push(...found);
      }
    }
    return mounts;
  }
}

function linksOutOf(area: string, folder: string, reads: (path: string) => void): Link[] {
  const linksIn = (path: string): string[] => {
    reads(path);
    return entriesIn(path).flatMap((entry) => {
      const below = join(path, entry.name);
      return entry.isSymbolicLink() ? below : entry.name.startsWith('@') && path === folder ? linksIn(below) : [];
    });
  };
  reads(folder);
  return (look(folder, { follow: false })?.isSymbolicLink() ? [folder] : linksIn(folder)).flatMap((link) => {
    const target = realOf(link);
    if (target === undefined || isWithin(area, target)) return [];
    const isPackage = link === folder ? basename(target) === 'node_modules' : look(join(target, 'package.json'));
    return isPackage ? { link, target } : [];
  });
}
