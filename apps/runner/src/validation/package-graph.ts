import { type Package, Packages } from './packages.js';
import type { Source } from './source.js';

/** Which of a project's packages depend on which. */
export class PackageGraph {
  private constructor(private readonly direct: Map<Package, Package[]>) {}

  static of(source: Source): Promise<PackageGraph> {
    return source.once('graph', () => PackageGraph.read(source));
  }

  private static async read(source: Source): Promise<PackageGraph> {
    const all = await new Packages(source).under('.');
    const byName = new Map<string, Package[]>();
    for (const one of all) {
      const name = await one.adapter.packageName(one);
      const key = `${one.adapter.name} ${String(name)}`;
      if (typeof name === 'string') byName.set(key, [...(byName.get(key) ?? []), one]);
    }
    const direct = new Map<Package, Package[]>();
    for (const one of all) {
      const names = (await one.adapter.dependencies?.(one)) ?? [];
      direct.set(
        one,
        names.flatMap((name) => byName.get(`${one.adapter.name} ${name}`) ?? []),
      );
    }
    return new PackageGraph(direct);
  }

  /** Directly or not. Each comes after those that it needs. */
  dependenciesOf(one: Package): Package[] {
    return reach(this.find(one), (other) => this.direct.get(other) ?? []);
  }

  dependentsOf(one: Package): Package[] {
    return reach(this.find(one), (other) =>
      [...this.direct].flatMap(([user, used]) => (used.includes(other) ? user : [])),
    );
  }

  private find({ adapter, dir }: Package): Package | undefined {
    return [...this.direct.keys()].find((other) => other.adapter === adapter && other.dir === dir);
  }
}

/** All that can be reached from a package, farthest first. */
function reach(start: Package | undefined, next: (from: Package) => Package[]): Package[] {
  const seen = new Set<Package>();
  const visit = (one: Package): Package[] => (seen.has(one) ? [] : (seen.add(one), [...next(one).flatMap(visit), one]));
  return start ? visit(start).slice(0, -1) : [];
}
