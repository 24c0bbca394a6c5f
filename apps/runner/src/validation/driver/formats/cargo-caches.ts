import { readFile, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ask } from './ask.js';
import type { StepContext } from './format.js';

/** A profile's folder is `debug`, or `<target>/debug` in a cross build. */
const PROFILE_DEPTH = 2;
const OFFLINE = { RUSTUP_AUTO_INSTALL: '0' };

/** See `cargo help metadata`. */
interface Metadata {
  packages: { name: string; manifest_path: string; dependencies: { path?: string }[] }[];
  workspace_root: string;
  target_directory: string;
  build_directory?: string;
}

interface Builds {
  folder: string;
  crates: string[];
}

const forgotten = new Set<string>();
const builtOutside = new WeakMap<StepContext, Builds>();

/**
 * Cargo goes by file times, and a file that was moved back has an old one. Without their fingerprints it compiles the
 * project's own crates again, and still does so incrementally.
 */
export async function forgetBuilds(context: StepContext, cwd: string, scope: 'crate' | 'workspace'): Promise<void> {
  const builds = await localBuilds(cwd, scope);
  if (!builds) return;
  const { folder } = builds;
  if (!folder.startsWith(`${context.found.root}/`)) builtOutside.set(context, builds);
  const crates = builds.crates.filter((name) => builtOutside.has(context) || !forgotten.has(`${folder} ${name}`));
  for (const name of crates) forgotten.add(`${folder} ${name}`);
  if (crates.length > 0) await removeFingerprints(folder, crates, PROFILE_DEPTH);
}

/** What a view built in a folder outside the project must not pass for a build of the project itself. */
export async function forgetSharedBuilds(context: StepContext): Promise<void> {
  const builds = builtOutside.get(context);
  if (builds) await removeFingerprints(builds.folder, builds.crates, PROFILE_DEPTH);
}

/** Overrides what a file in the home folder could set, where any command can write one. */
export async function cargoEnvironment(cwd: string, root: string): Promise<Record<string, string>> {
  // A wrapper such as sccache hands the work to a server, which does not see a view.
  const wrappers = { RUSTC_WRAPPER: '', RUSTC_WORKSPACE_WRAPPER: '' };
  // A session can write the Cargo settings in its own home, which no fingerprint takes in.
  const env = { ...wrappers, RUSTC: process.env.RUSTC ?? 'rustc', RUSTDOC: process.env.RUSTDOC ?? 'rustdoc' };
  for (let folder = cwd; folder.startsWith(root); folder = dirname(folder)) {
    for (const name of ['config.toml', 'config'])
      if (/^[^#\n]*\b(runner|rustc|rustdoc)\s*=/m.test(await textOf(join(folder, '.cargo', name)))) return wrappers;
    if (folder === root) break;
  }
  const { stdout } = await ask(['cargo', '-vV'], { cwd, env: OFFLINE });
  const host = /^host: (\S+)/m.exec(stdout)?.[1]?.toUpperCase().replace(/\W/g, '_');
  const runner = `CARGO_TARGET_${host ?? ''}_RUNNER`;
  return host ? { ...env, [runner]: process.env[runner] ?? 'env' } : env;
}

async function localBuilds(cwd: string, scope: 'crate' | 'workspace'): Promise<Builds | undefined> {
  const workspace = await metadataAt(cwd);
  if (!workspace) return undefined;
  const known = new Map(workspace.packages.map((one) => [dirname(one.manifest_path), one]));
  const folders = new Set(scope === 'crate' && known.has(cwd) ? [cwd] : known.keys());
  // A crate that is patched in by path shows only in the lock file, where it has no source.
  const members = workspace.packages.map(({ name }) => name);
  const locked = (await textOf(join(workspace.workspace_root, 'Cargo.lock'))).split('[[package]]');
  const sourceless = locked.flatMap((entry) =>
    /^source = /m.test(entry) ? [] : (/^name = "(.+)"/m.exec(entry)?.[1] ?? []),
  );
  const hasPatches = /^\s*\[(patch|replace)\b/m.test(await textOf(join(workspace.workspace_root, 'Cargo.toml')));
  const crates = new Set(hasPatches ? [...members, ...sourceless] : []);
  for (const folder of folders) {
    if (!known.has(folder))
      for (const one of (await metadataAt(folder))?.packages ?? []) known.set(dirname(one.manifest_path), one);
    const crate = known.get(folder);
    if (crate) crates.add(crate.name);
    for (const { path } of crate?.dependencies ?? []) if (path) folders.add(path);
  }
  return { folder: workspace.build_directory ?? workspace.target_directory, crates: [...crates] };
}

/** Nothing where Cargo fails, which the check itself will then explain. */
async function metadataAt(cwd: string): Promise<Metadata | undefined> {
  const argv = ['cargo', 'metadata', '--no-deps', '--offline', '--format-version=1'];
  const { ending, stdout } = await ask(argv, { cwd, env: OFFLINE });
  const json = ending === 'succeeded' ? /^\{"packages":.*\}$/m.exec(stdout)?.[0] : undefined;
  return json === undefined ? undefined : (JSON.parse(json) as Metadata);
}

async function removeFingerprints(folder: string, crates: string[], depth: number): Promise<void> {
  const names = await readdir(folder).catch((): string[] => []);
  const remove = (...path: string[]): Promise<void> => rm(join(folder, ...path), { recursive: true, force: true });
  if (names.includes('.fingerprint')) {
    for (const name of await readdir(join(folder, '.fingerprint')))
      if (crates.includes(name.replace(/-[\da-f]{16}$/, ''))) await remove('.fingerprint', name);
  }
  if (names.includes('.cargo-lock') || names.includes('.cargo-build-lock')) {
    // Cargo's newer layout keeps all of a crate's files together.
    for (const name of crates) await remove('build', name);
  } else if (depth > 0) for (const name of names) await removeFingerprints(join(folder, name), crates, depth - 1);
}

function textOf(path: string): Promise<string> {
  return readFile(path, 'utf8').catch(() => '');
}
