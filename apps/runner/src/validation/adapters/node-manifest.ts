import { posix } from 'node:path';
import type { Place } from './adapter.js';

const DEPENDENCY_KINDS = ['dependencies', 'devDependencies', 'peerDependencies', 'optionalDependencies'] as const;

type Manifest = Record<string, unknown> &
  Record<'scripts' | (typeof DEPENDENCY_KINDS)[number], Record<string, unknown> | null> & {
    workspaces: string[] | { packages?: unknown } | null;
  };

export interface Dependency {
  /** What the package's code imports. */
  alias: string;
  /** What the dependency's own manifest calls it. */
  name: string;
}

export function manifestOf({ source, dir }: Place): Promise<Partial<Manifest>> {
  return source.manifest<Manifest>(dir, 'package.json');
}

export async function dependenciesOf(place: Place): Promise<Dependency[]> {
  const manifest = await manifestOf(place);
  const declared = DEPENDENCY_KINDS.flatMap((kind) => Object.entries(manifest[kind] ?? {}));
  return Promise.all(
    declared.map(async ([alias, range]) => ({ alias, name: (await nameIn(String(range), place)) ?? alias })),
  );
}

/** The package that a range names, by its name or by its folder. */
async function nameIn(range: string, { source, dir }: Place): Promise<string | undefined> {
  const [, folder] = /^(?:file:|link:|portal:|(?:workspace:)?(?=\.\.?(?:\/|$)))(.+)/.exec(range) ?? [];
  if (folder === undefined) return /^(?:npm:|workspace:(?=.+@))(@?[^@]+)/.exec(range)?.[1];
  const { name } = await manifestOf({ source, dir: posix.join(dir, folder) });
  return typeof name === 'string' ? name : undefined;
}
