import { type Action, type CheckRequest, DomainError, clip, howToDeclare } from '@farhand/protocol';
import { posix } from 'node:path';
import { unsupported } from './adapters/adapter.js';
import { type Package, type Packages, having, keep, reaching } from './packages.js';

interface Chosen extends Package {
  targets: string[];
}

/** The packages that a request means. Its `cwd` and `files` have been resolved. */
export async function choosePackages(all: Packages, request: CheckRequest, action: Action): Promise<Chosen[]> {
  // An unreadable manifest looks like a package with no checks, for which another package's would stand in.
  const starts = request.files?.map((file) => posix.dirname(file)) ?? [request.cwd];
  for (const dir of starts) {
    const [level = []] = await all.around(dir);
    const isWide =
      !request.files &&
      !request.packages &&
      (request.allPackages === true || (await having(level, action)).length === 0);
    await refuseUnreadable(level);
    if (isWide) await refuseUnreadable(level.length > 0 ? await membersOf(all, level) : await all.under(dir));
  }
  const chosen = await choose(all, request, action);
  await refuseUnreadable(chosen);
  return chosen;
}

async function refuseUnreadable(packages: Package[]): Promise<void> {
  for (const { adapter, source, dir } of packages) {
    for (const name of adapter.manifests) {
      const fault = await source.fault(dir, name);
      if (fault) throw unsupported(fault, 'Correct that line, then run the check again.');
    }
  }
}

async function choose(all: Packages, request: CheckRequest, action: Action): Promise<Chosen[]> {
  const { cwd, files, packages: names, allPackages } = request;
  const whole = (packages: Package[]): Chosen[] => packages.map((one) => ({ ...one, targets: [] }));
  if (files) return ownersOf(all, files);
  if (allPackages) return whole(await everyPackage(all, cwd, action));
  if (!names) return whole(await nearest(all, cwd, action));

  // Go's packages are folders inside a module, which its own patterns select.
  const [module] = (await all.around(cwd))[0] ?? [];
  if (module?.adapter.name === 'go' && (await all.members(module)).length === 0) {
    const from = posix.relative(module.dir, cwd);
    const targets = names.map((name) =>
      name.startsWith('.') && from ? `./${from}/${name.replace(/^\.\//, '')}` : name,
    );
    return [{ ...module, targets }];
  }
  return whole(await named(all, names));
}

async function nearest(all: Packages, cwd: string, action: Action): Promise<Package[]> {
  const levels = await all.around(cwd);
  for (const level of levels) {
    const own = await reaching(level, levels, action);
    if (own.length > 0) return own;
    // A member without the action does not stand for its siblings.
    const members = level === levels[0] ? await having(await membersOf(all, level), action) : [];
    if (members.length > 0) return members;
  }
  const below = levels.length === 0 ? await having(await all.under(cwd), action) : [];
  if (below.length > 0) return below;
  // Nothing is set up for the action. The tool may still run, or its adapter says what is lacking.
  const [fallback = (await all.bare())[0]] = levels[0] ?? [];
  if (fallback) return [fallback];
  throw unsupported(
    `No package with a ${action} check that Farhand knows is ${cwd === '.' ? 'in this project' : `at ${clip(cwd, 200)}`}.`,
    `${howToDeclare(action)}.`,
  );
}

async function everyPackage(all: Packages, cwd: string, action: Action): Promise<Package[]> {
  for (const level of await all.around(cwd)) {
    const members = await having(await membersOf(all, level), action);
    if (members.length === 0) continue;
    const roots = await keep(await having(level, action), async (one) => !(await one.adapter.delegates?.(one, action)));
    return [...roots, ...members];
  }
  const below = await having(await all.under(cwd), action);
  return below.length > 0 ? below : nearest(all, cwd, action);
}

async function membersOf(all: Packages, workspaces: Package[]): Promise<Package[]> {
  return (await Promise.all(workspaces.map((workspace) => all.members(workspace)))).flat();
}

/** By the name in a manifest, or by folder. */
async function named(all: Packages, names: string[]): Promise<Package[]> {
  const packages = await all.under('.');
  const declared = await Promise.all(packages.map((one) => one.adapter.packageName(one)));
  const labels = packages.map(({ dir }, at) => (typeof declared[at] === 'string' ? declared[at] : dir));
  const means = (name: string, at: number): boolean =>
    labels[at] === name || packages[at]?.dir === posix.normalize(name).replace(/\/(\.\.\.)?$/, '');
  const unknown = names.find((name) => !packages.some((_, at) => means(name, at)));
  if (unknown === undefined) return packages.filter((_, at) => names.some((name) => means(name, at)));
  // A manifest that cannot be read gives no name, but may well hold this one.
  const mentionsIt = async ({ source, dir, adapter }: Package): Promise<boolean> =>
    Object.values(await source.contents(dir, adapter.manifests)).some((text) => text.includes(`"${unknown}"`));
  await refuseUnreadable(await keep(packages, mentionsIt));
  throw new DomainError(
    'not_found',
    `No package is called ${JSON.stringify(unknown)}.`,
    labels.length > 0 ? `Choose from: ${clip(labels.join(', '), 400)}` : 'Leave out scope.',
  );
}

async function ownersOf(all: Packages, files: string[]): Promise<Chosen[]> {
  const owners = new Map<string, Chosen>();
  for (const file of files) {
    const [owner] = await all.covering(file, 'test');
    if (!owner) throw unsupported(`No package with tests holds ${clip(file, 200)}.`, 'Check the path.');
    const key = `${owner.adapter.name} ${owner.dir}`;
    const targets = [...(owners.get(key)?.targets ?? []), posix.relative(owner.dir, file)];
    owners.set(key, { ...owner, targets });
  }
  return [...owners.values()];
}
