import type { Action, CargoOptions } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { Git } from '../../git/git.js';
import { isIgnored } from '../../git/repository.js';
import { upwards } from '../source.js';
import { type Adapter, type Place, strings, unsupported } from './adapter.js';

const DEPENDENCY_TABLES = ['dependencies', 'dev-dependencies', 'build-dependencies'] as const;

type Dependencies = Partial<Record<string, { package?: unknown; workspace?: unknown }>>;
type Depending = Partial<Record<(typeof DEPENDENCY_TABLES)[number], Dependencies>>;

type Manifest = Record<'lib' | 'bin' | 'test', unknown> &
  Depending & {
    lints: { clippy?: unknown };
    target: Record<string, Depending>;
    package: { name?: unknown; autotests?: unknown };
    workspace: { members?: unknown; exclude?: unknown; lints?: { clippy?: unknown }; dependencies?: Dependencies };
    features: { default?: unknown };
  };

const SUBCOMMANDS: Record<Action, string> = { test: 'test', check: 'check', lint: 'clippy', format_check: 'fmt' };
const CONFIGURATION: Record<Action, string[]> = {
  test: [],
  check: [],
  lint: ['clippy.toml', '.clippy.toml'],
  format_check: ['rustfmt.toml', '.rustfmt.toml'],
};
/** Tests are named after the lines that Cargo and the harness print by default. */
const ENV = {
  RUSTUP_AUTO_INSTALL: '0',
  CARGO_TERM_COLOR: 'never',
  CARGO_TERM_QUIET: 'false',
  CARGO_TERM_VERBOSE: 'false',
  RUST_TEST_NOCAPTURE: '0',
};

export const rust: Adapter = {
  name: 'rust',
  manifests: ['Cargo.toml'],
  sources: /\.rs$/,
  stopsAtNested: true,
  shared: ['Cargo.toml', 'Cargo.lock'],

  packageName: async (place) => (await manifestOf(place)).package?.name,

  async memberGlobs(place) {
    const { workspace } = await manifestOf(place);
    return [...strings(workspace?.members), ...strings(workspace?.exclude).map((glob) => `!${glob}`)];
  },

  // Tests live inside any source file or comment, so every crate is taken to have them.
  has: async (place) => (await manifestOf(place)).package !== undefined,

  async isChosen(place, action) {
    if (action === 'test' || action === 'check') return action === 'test';
    const { source, dir } = place;
    const configured = await Promise.all(upwards(dir).map((folder) => source.hasAny(folder, CONFIGURATION[action])));
    if (configured.includes(true) || action !== 'lint') return configured.includes(true);
    const { workspace } = await manifestOf({ source, dir: await workspaceOf(place) });
    return ((await manifestOf(place)).lints?.clippy ?? workspace?.lints?.clippy) !== undefined;
  },

  async dependencies(place) {
    const manifest = await manifestOf(place);
    const { workspace } = await manifestOf({ ...place, dir: await workspaceOf(place) });
    const listed = [manifest, ...Object.values(manifest.target ?? {})].flatMap((owner) =>
      DEPENDENCY_TABLES.flatMap((table) => Object.entries(owner[table] ?? {})),
    );
    return strings(listed.map(([key, own]) => (own?.workspace ? workspace?.dependencies?.[key] : own)?.package ?? key));
  },

  async definition(place, action) {
    const { lib, bin, test, lints, features, package: crate } = await manifestOf(place);
    const files = ['.cargo/config.toml', '.cargo/config', ...CONFIGURATION[action]];
    const inherited = await Promise.all(upwards(place.dir).map((folder) => place.source.contents(folder, files)));
    const path = posix.join(place.dir, 'Cargo.toml');
    const root = await workspaceOf(place);
    const { workspace } = await manifestOf({ ...place, dir: root });
    return {
      [`the targets or default features in ${path}`]: [lib, bin, test, crate?.autotests, features?.default],
      [`[lints] in ${path}`]: action === 'lint' ? lints : undefined,
      [`[workspace.lints] in ${posix.join(root, 'Cargo.toml')}`]: action === 'lint' ? workspace?.lints : undefined,
      ...Object.fromEntries(inherited.flatMap((contents) => Object.entries(contents))),
    };
  },

  async invocation(step) {
    const { action, filter, locked, cargo = {} } = step.request;
    if (step.targets.length > 0) throw unsupported('Cargo cannot select tests by file.', 'Use a filter instead.');
    const base = join(step.root, await workspaceOf(step));
    const lock = join(base, 'Cargo.lock');
    const common = {
      format: 'cargo',
      base,
      env: ENV,
      discard: lock,
      cache: join(base, 'target'),
    } as const;
    const name = await this.packageName(step);
    // Naming the crate keeps a workspace's root from standing for its default members.
    const crate = typeof name === 'string' ? [`--package=${name}`] : [];
    if (action === 'format_check') {
      const mode = cargo.reformat ? [] : ['--check'];
      const argv = ['cargo', 'fmt', ...crate, '--', ...mode, '--color=never'];
      return { ...common, argv, command: ['cargo fmt', ...mode].join(' ') };
    }

    const allTargets = (cargo.allTargets ?? action !== 'test') ? ['--all-targets'] : [];
    const lib = cargo.lib ? ['--lib'] : [];
    const options = buildOptions(cargo);
    const shown = ['cargo', cargo.noRun ? 'test' : SUBCOMMANDS[action], ...allTargets, ...lib, ...options];
    const argv = [...shown, ...crate, '--message-format=json', '--offline'];
    // A lock file that Git ignores pins nothing, and is out of date after any change of version.
    if (locked || (existsSync(lock) && !(await isIgnored(new Git(step.root), lock)))) argv.push('--locked');
    if (action === 'test') argv.push('--no-fail-fast', ...(filter ? ['--', '--', filter] : []));
    // A plain `cargo check` leaves out the tests.
    const narrowed = action !== 'test' && allTargets.length === 0 ? ['--lib --bins'] : [];
    // `cargo test --all-targets` adds examples and benches but leaves out doc tests, so neither run stands for the other.
    const differing = action === 'test' ? allTargets : [];
    const selection = { filter, targets: [...narrowed, ...lib], options: [...differing, ...options].join(' ') };
    return { ...common, argv, command: shown.join(' '), selection, merged: action === 'test' };
  },
};

function buildOptions({ features, allFeatures, noDefaultFeatures, noRun }: CargoOptions): string[] {
  const options = [
    features && `--features=${features}`,
    allFeatures && '--all-features',
    noDefaultFeatures && '--no-default-features',
    noRun && '--no-run',
  ];
  return strings(options).filter(Boolean);
}

function manifestOf({ source, dir }: Place): Promise<Partial<Manifest>> {
  return source.manifest<Manifest>(dir, 'Cargo.toml');
}

/** Cargo keeps its lock file and build cache there, and gives paths from there. */
async function workspaceOf({ source, dir }: Place): Promise<string> {
  for (const folder of upwards(dir)) {
    const { workspace } = await manifestOf({ source, dir: folder });
    const excluded = strings(workspace?.exclude).some((path) => upwards(dir).includes(posix.join(folder, path)));
    if (workspace && !excluded) return folder;
  }
  return dir;
}
