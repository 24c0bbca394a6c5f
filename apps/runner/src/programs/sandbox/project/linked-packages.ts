import { mkdirSync } from 'node:fs';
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

  /** `dir` is the sandbox's own. */
  constructor(private readonly dir: string) {}

  /** `folders` are each a `node_modules` under `area`. */
  async mounts(area: string, folders: string[], trusts: (link: string, target: string) => boolean): Promise<Mount[]> {
    const mounts: Mount[] = [];
    for (const folder of folders) {
      for (const { link, target } of await this.memo.get(folder, (reads) => linksOutOf(area, folder, reads))) {
        const found = mountsAt(link, 'readable');
        if (found.at(-1)?.path !== target || !trusts(link, target)) continue;
        mounts.push(...found, ...(link === folder ? this.cachesIn(target) : []));
      }
    }
    return mounts;
  }

  /** Vite does not start unless it can write beside its packages, so it gets folders of the sandbox's own there. */
  private cachesIn(packages: string): Mount[] {
    if (!['vite', 'vitest'].some((name) => look(join(packages, name)))) return [];
    return ['.vite', '.vite-temp'].flatMap((name) => {
      const [path, source] = [join(packages, name), join(this.dir, 'linked', name)];
      try {
        for (const folder of [path, source]) mkdirSync(folder, { recursive: true });
      } catch {
        return [];
      }
      return look(path, { follow: false })?.isDirectory() ? { kind: 'private' as const, path, source } : [];
    });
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
