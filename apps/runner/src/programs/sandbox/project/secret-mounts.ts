import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { isWithin } from '../../../files/is-within.js';
import { FileMemo, look } from '../../../files/stamp.js';
import { Git } from '../../../git/git.js';
import type { KnownSecrets } from '../../../secrets/known-secrets.js';
import { standInFor } from '../../../secrets/stand-in.js';
import type { Checkout } from '../git/checkouts.js';
import { entriesIn } from '../machine/toolchains.js';
import { type Mount, mountsAt } from '../mounts.js';
import type { StandInStore } from '../stand-in-store.js';
import type { Origins } from './origins.js';

const MAX_COMPARED_BYTES = 32 * 1024 * 1024;
const PATHS_AT_ONCE = 500;
/** How git-crypt, Git LFS and transcrypt store a file. */
const FILTERED = /^(?:\0GITCRYPT|version https:\/\/git-lfs|U2FsdGVk)/;

interface Entry {
  checkout: Checkout;
  id: string;
}

/** Decides what a confined command finds at each of a project's secret files. */
export class SecretMounts {
  private readonly indexes = new FileMemo<Map<string, string>>();
  private readonly comparisons = new FileMemo<Mount[]>();

  constructor(
    private readonly known: KnownSecrets,
    private readonly origins: Origins,
    private readonly store: StandInStore,
    private readonly isSecret: (path: string) => boolean,
  ) {}

  async for(found: string[], checkouts: Checkout[]): Promise<Mount[]> {
    const paths: string[] = [];
    const mounts: Mount[] = [];
    for (const path of found) {
      // `.env` is also a usual name for Python's virtual environment.
      if (this.origins.isOwn(path) || look(join(path, 'pyvenv.cfg'))) continue;
      if (look(path, { follow: false })?.isSymbolicLink()) mounts.push(...(await this.behindLink(path, found)));
      else if (!(await this.known.standIn(path)).isHarmless) paths.push(path);
    }
    const tracked = await this.trackedAmong(paths, checkouts);
    for (const path of paths) {
      const entry = tracked.get(path);
      const hasTracked =
        !entry && look(path)?.isDirectory() && [...tracked.keys()].some((file) => isWithin(path, file));
      if (hasTracked) for (const { name } of entriesIn(path)) paths.push(join(path, name));
      else if (look(path, { follow: false })?.isSymbolicLink() === false)
        mounts.push(...(entry ? await this.tracked(path, entry) : [await this.standIn(path)]));
    }
    return mounts;
  }

  private async standIn(path: string): Promise<Mount> {
    const { text } = await this.known.standIn(path);
    return text === undefined ? { kind: 'secret', path } : { kind: 'stand-in', path, source: this.store.file(text) };
  }

  /** A person's link to a secret file elsewhere leads to a stand-in too, so that the program still starts. */
  private async behindLink(link: string, found: string[]): Promise<Mount[]> {
    const way = mountsAt(link, 'readable');
    const target = way.pop()?.path;
    if (target === undefined || found.includes(target) || !this.isSecret(target)) return [];
    if (!this.origins.trusts(link, target) || !look(target)?.isFile()) return [{ kind: 'secret', path: target }];
    return [...way, await this.standIn(target)];
  }

  /** A tracked file stays, so that Git works. If a person has typed a secret into it, it is shown as Git holds it. */
  private tracked(path: string, { checkout, id }: Entry): Promise<Mount[]> {
    return this.comparisons.get(`${id} ${path}`, async (reads) => {
      reads(path);
      const stats = look(path);
      const isSmall = stats?.isFile() && stats.size <= MAX_COMPARED_BYTES;
      const content = isSmall ? await readFile(path).catch(() => undefined) : undefined;
      if (!content) return [await this.standIn(path)];
      const hash = createHash(id.length > 40 ? 'sha256' : 'sha1').update(`blob ${content.length}\0`);
      if (hash.update(content).digest('hex') === id) return [];
      const blob = await gitIn(checkout)
        .run(['cat-file', 'blob', id])
        .catch(() => undefined);
      if (!blob?.length) return [await this.standIn(path)];
      // A command can put any blob in the index, so one that cannot be compared opens nothing that was covered.
      if (FILTERED.test(blob.toString('latin1', 0, 30)) && !this.origins.wasCovered(path)) return [];
      const held = new Set(blob.toString().split(/\r?\n/));
      const added = content
        .toString()
        .split(/\r?\n/)
        .filter((line) => !held.has(line));
      if (added.length === 0 || standInFor(path, added.join('\n')).isHarmless) return [];
      return [{ kind: 'stand-in', path, source: this.store.file(blob) }];
    });
  }

  private async trackedAmong(paths: string[], checkouts: Checkout[]): Promise<Map<string, Entry>> {
    const innermostFirst = checkouts.toSorted((a, b) => b.top.length - a.top.length);
    const tracked = new Map<string, Entry>();
    for (const checkout of checkouts) {
      const names = paths
        .filter((path) => innermostFirst.find(({ top }) => isWithin(top, path)) === checkout)
        .map((path) => relative(checkout.top, path));
      if (names.length === 0) continue;
      const ids = await this.indexes.get(JSON.stringify([checkout.top, names]), (reads) => {
        reads(join(checkout.gitDir, 'index'));
        return idsInIndex(checkout, names);
      });
      for (const [name, id] of ids) tracked.set(join(checkout.top, name), { checkout, id });
    }
    return tracked;
  }
}

function gitIn({ top, gitDir }: Checkout): Git {
  return new Git(top, { env: { GIT_DIR: gitDir, GIT_WORK_TREE: top } });
}

/** A repository that Git cannot read tracks nothing. */
async function idsInIndex(checkout: Checkout, names: string[]): Promise<Map<string, string>> {
  const ids = new Map<string, string>();
  for (let at = 0; at < names.length; at += PATHS_AT_ONCE) {
    const args = ['ls-files', '--stage', '-z', '--', ...names.slice(at, at + PATHS_AT_ONCE)];
    const listing = await gitIn(checkout)
      .text(args)
      .catch(() => '');
    for (const [, id = '', name = ''] of listing.matchAll(/\d+ (\w+) \d\t([^\0]+)\0/g)) ids.set(name, id);
  }
  return ids;
}
