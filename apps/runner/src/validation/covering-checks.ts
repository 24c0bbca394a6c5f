import { type Action, type CheckId, isAction } from '@farhand/protocol';
import ignore from 'ignore';
import { posix } from 'node:path';
import type { ChecksFile } from './checks-file.js';
import type { Role } from './comparing/roles.js';
import { isTooling, needsNoCheck } from '../files/file-kinds.js';
import { PackageGraph } from './package-graph.js';
import { ADAPTERS, type Package, type Packages, having, keep } from './packages.js';
import type { Source } from './source.js';
import { isNamedAsTest } from '../files/test-paths.js';

/** Needed where the project has them, unless its checks file lists what is required. */
const IMPLIED = ['check', 'lint'];
/** These say nothing about prose, unless their `paths` take it in. */
const ABOUT_CODE = ['test', ...IMPLIED];
const SPECIAL_NAMES = new Set(Object.values(ADAPTERS).flatMap(({ shared, manifests }) => [...shared, ...manifests]));

export interface Version {
  source: Source;
  packages: Packages;
  file: ChecksFile;
  /** Why `file` holds only the defaults. */
  fault?: string;
}

interface Cover {
  check: CheckId;
  isImplied: boolean;
  /** It is the check of a package that depends on the file's own. */
  isDependent?: boolean;
}

/**
 * The checks that a changed file calls for. The opening source says which are required. Packages are looked for in
 * both versions, since a new manifest can take files away from the package that held them.
 */
export function coveringChecks(before: Version, after: Version): (path: string, role: Role) => Promise<Cover[]> {
  const { required: listed, checks } = before.file;
  const required = listed ?? ['test'];
  const names = listed ?? ABOUT_CODE;
  const actions = names.filter(isAction).filter((action) => !checks.has(action));
  const declared = [...checks]
    .filter(([name]) => names.includes(name))
    .map(([name, { paths }]) => ({ name, covers: paths && matcher(paths) }));
  // The session may declare a check for what nothing covered. A person then judges that check.
  const newlyDeclared = [...after.file.checks]
    .filter(([name]) => (after.file.required ?? ['test']).includes(name))
    .map(([name, { paths = ['*'] }]) => ({ name, takesIn: matcher(paths) }));
  const cover = (action: Action, { adapter, dir }: Package, isImplied: boolean): Cover => ({
    check: { action, adapter: adapter.name, dir },
    isImplied,
  });

  const own = async (path: string, action: Action): Promise<Cover[]> => {
    const isImplied = !required.includes(action);
    const found = await before.packages.covering(path, action);
    if (isImplied) return (await chosen(found, action)).map((one) => cover(action, one, true));
    return [...found, ...(await after.packages.covering(path, action))].map((one) => cover(action, one, false));
  };

  /** Where a package has no tests of its own, those of its dependents stand for them. */
  const ofDependents = async (path: string, action: Action, isImplied: boolean): Promise<Cover[]> => {
    const graph = await PackageGraph.of(after.source);
    const owners = await after.packages.owning(path);
    const dependents = await having(
      owners.flatMap((owner) => graph.dependentsOf(owner)),
      action,
    );
    return (await chosen(dependents, action)).map((one) => ({ ...cover(action, one, isImplied), isDependent: true }));
  };

  const ofPackages = async (path: string, wanted: Action[], reachesOthers: boolean): Promise<Cover[]> => {
    const found: Cover[] = [];
    for (const action of wanted) {
      const direct = await own(path, action);
      const isImplied = direct.length > 0 || !required.includes(action);
      const isInherited = reachesOthers && (action === 'test' || action === 'check');
      found.push(...direct, ...(isInherited ? await ofDependents(path, action, isImplied) : []));
    }
    return found;
  };

  const known = new Map<string, Cover[]>();
  const remaining = (): Promise<Set<string>> =>
    after.source.once('present', async () => new Set(await after.source.pathsUnder('.')));
  return async (path, role) => {
    const applies = (name: string): boolean =>
      role === 'prose' ? !ABOUT_CODE.includes(name) : required.includes(name) || !needsNoCheck(path);
    const wanted = actions.filter(applies);
    const reachesOthers = !needsNoCheck(path) && !isNamedAsTest(path);
    const lookUp = async (file: string): Promise<Cover[]> => {
      const { dir, base, ext } = posix.parse(file);
      const likeness = [dir, SPECIAL_NAMES.has(base) ? base : ext, wanted, reachesOthers].join('\0');
      return (
        known.get(likeness) ?? known.set(likeness, await ofPackages(file, wanted, reachesOthers)).get(likeness) ?? []
      );
    };
    let found = await lookUp(path);
    // No test in its own language can be asked for these, so the package around them answers.
    if (found.every(({ isImplied }) => isImplied) && (isTooling(path) || !(await remaining()).has(path)))
      found = await lookUp(posix.join(posix.dirname(path), 'file'));
    const matching = declared.filter(({ name, covers }) => (covers ? covers(path) : applies(name)));
    const covers = [
      ...found,
      ...matching.map(({ name }) => ({ check: { action: name, dir: '.' }, isImplied: !required.includes(name) })),
    ];
    if (needsNoCheck(path) || covers.some(({ isImplied }) => !isImplied)) return covers;
    return [
      ...covers,
      ...newlyDeclared.flatMap(({ name, takesIn }) =>
        takesIn(path) ? { check: { action: name, dir: '.' }, isImplied: false } : [],
      ),
    ];
  };
}

function chosen(packages: Package[], action: Action): Promise<Package[]> {
  return keep(packages, async (one) => action === 'test' || ((await one.adapter.isChosen?.(one, action)) ?? true));
}

/** For patterns in gitignore syntax. */
export function matcher(patterns: string[]): (path: string) => boolean {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns.map((text) => text.normalize()));
  return (path) => rules.ignores(path.normalize());
}
