import type { Action, AdapterName } from '@farhand/protocol';
import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Adapter, Place } from './adapters/adapter.js';
import { cmake } from './adapters/cmake.js';
import { go } from './adapters/go.js';
import { gradle } from './adapters/gradle.js';
import { make } from './adapters/make.js';
import { maven } from './adapters/maven.js';
import { node } from './adapters/node.js';
import { python } from './adapters/python.js';
import { rust } from './adapters/rust.js';
import { type Source, upwards } from './source.js';

export const ADAPTERS: Record<AdapterName, Adapter> = { node, python, rust, go, cmake, maven, gradle, make };

/** Manifests in these folders are samples or other people's code, and belong to the package around them. */
const NOT_OURS = /(^|\/)(node_modules|vendor|third_party|testdata|(__)?fixtures(__)?)(\/|$)/;
/** Code that only a Makefile's check can exercise. */
const OTHER_SOURCES = /\.(rb|php|cs|swift|exs?|dart|hs|zig)$/;

export interface Package extends Place {
  adapter: Adapter;
}

/** Finds the packages in one version of the source. */
export class Packages {
  constructor(
    private readonly source: Source,
    private readonly adapters = Object.values(ADAPTERS),
  ) {}

  private only(wanted: (adapter: Adapter) => boolean): Packages {
    return new Packages(this.source, this.adapters.filter(wanted));
  }

  async at(dir: string): Promise<Package[]> {
    const candidates = this.adapters.map((adapter) => ({ adapter, source: this.source, dir }));
    return keep(candidates, async (one) => (await this.source.hasAny(dir, one.adapter.manifests)) && isPackage(one));
  }

  /** The packages at each level from this folder up, nearest first. */
  async around(dir: string): Promise<Package[][]> {
    const levels = await Promise.all(upwards(dir).map((folder) => this.at(folder)));
    return levels.filter((level) => level.length > 0);
  }

  async under(dir: string): Promise<Package[]> {
    const paths = await this.source.pathsUnder(dir);
    const candidates = this.adapters.flatMap((adapter) => {
      const manifests = paths.filter((path) => adapter.manifests.includes(posix.basename(path)));
      const folders = [...new Set(manifests.map((path) => posix.dirname(path)))].sort();
      return folders
        .filter((folder) => !NOT_OURS.test(posix.relative(dir, folder)))
        .map((folder) => ({ adapter, source: this.source, dir: folder }));
    });
    return keep(candidates, isPackage);
  }

  async members(workspace: Package): Promise<Package[]> {
    const globs = await workspace.adapter.memberGlobs(workspace);
    if (globs.length === 0) return [];
    const tidy = (glob: string): string => posix.normalize(glob.replace(/^!/, '')).replace(/\/$/, '');
    const ignore = globs.filter((glob) => glob.startsWith('!')).map(tidy);
    const listed = picomatch(globs.filter((glob) => !glob.startsWith('!')).map(tidy), { ignore });
    const inside = await new Packages(this.source, [workspace.adapter]).under(workspace.dir);
    return inside.filter(({ dir }) => dir !== workspace.dir && listed(posix.relative(workspace.dir, dir)));
  }

  /** Python needs no manifest, so in a project that has none the root is its package. */
  async bare(): Promise<Package[]> {
    if (!this.adapters.includes(python)) return [];
    return this.source.once('bare', async () => {
      const declared = await new Packages(this.source, [python]).under('.');
      const hasPython = (await this.source.pathsUnder('.')).some((path) => python.sources.test(path));
      return hasPython && declared.length === 0 ? [{ adapter: python, source: this.source, dir: '.' }] : [];
    });
  }

  /** The packages whose check vouches for a file: the nearest that have the action, in the file's own language. */
  async covering(path: string, action: Action): Promise<Package[]> {
    if (cmake.sources.test(path)) {
      // Any package may compile C and C++, whether or not the code has a CMake build of its own.
      const parts = [this.only((one) => one === cmake), this.only((one) => one !== cmake && one !== make)];
      const found = (await Promise.all(parts.map((part) => part.nearest(path, action)))).flat();
      if (found.length > 0) return found;
    }
    const able = this.inLanguageOf(path);
    for (const packages of [able, this.only((one) => one === make)]) {
      const found = await packages.nearest(path, action);
      if (found.length > 0) return found;
    }
    return (await able.levelsOf(path)).length === 0 ? having(await able.bare(), action) : [];
  }

  /** The nearest packages that a file could be part of, whether or not they have checks. */
  async owning(path: string): Promise<Package[]> {
    return (await this.inLanguageOf(path).levelsOf(path))[0] ?? [];
  }

  private inLanguageOf(path: string): Packages {
    const own = Object.values(ADAPTERS).filter((one) => one !== cmake && one.sources.test(path));
    return this.only((one) => one !== make && (own.length > 0 ? own.includes(one) : !OTHER_SOURCES.test(path)));
  }

  private async levelsOf(path: string): Promise<Package[][]> {
    return (await this.around(posix.dirname(path))).filter(([first]) => !NOT_OURS.test(first?.dir ?? ''));
  }

  private async nearest(path: string, action: Action): Promise<Package[]> {
    const dir = posix.dirname(path);
    const levels = await this.levelsOf(path);
    for (const level of levels) {
      const sharing = level.filter((one) => one.dir === dir && one.adapter.shared.includes(posix.basename(path)));
      const own = await reaching(level, levels, action);
      const members = await Promise.all(sharing.filter((one) => !own.includes(one)).map((one) => this.members(one)));
      const found = [...own, ...(await having(members.flat(), action))];
      if (found.length > 0) return found;
    }
    return [];
  }
}

function isPackage(one: Package): Promise<boolean> {
  const { adapter, source, dir } = one;
  return source.once(`package ${adapter.name} ${dir}`, async () => (await adapter.isPackage?.(one)) ?? true);
}

/** A Makefile beside a package with tests is a front for that package's own tools. */
async function isFront({ adapter, source, dir }: Package): Promise<boolean> {
  if (adapter !== make) return false;
  const others = new Packages(
    source,
    Object.values(ADAPTERS).filter((other) => other !== make),
  );
  const beside = await others.at(dir);
  const members = await Promise.all(beside.map((one) => others.members(one)));
  return (await having([...beside, ...members.flat()], 'test')).length > 0;
}

export function having(packages: Package[], action: Action): Promise<Package[]> {
  return keep(packages, (one) =>
    one.source.once(
      `has ${action} ${one.adapter.name} ${one.dir}`,
      async () => (await one.adapter.has(one, action)) && !(await isFront(one)),
    ),
  );
}

/** Those at one of the levels around a folder whose check gets as far as that folder. */
export async function reaching(level: Package[], levels: Package[][], action: Action): Promise<Package[]> {
  const nearer = levels.slice(0, levels.indexOf(level)).flat();
  return keep(await having(level, action), async (one) => {
    const { adapter } = one;
    if (!nearer.some((inner) => inner.adapter === adapter)) return true;
    return !adapter.stopsAtNested && !(await adapter.delegates?.(one, action));
  });
}

export async function keep<Item>(items: Item[], wanted: (item: Item) => Promise<boolean>): Promise<Item[]> {
  const verdicts = await Promise.all(items.map(wanted));
  return items.filter((_, at) => verdicts[at]);
}
