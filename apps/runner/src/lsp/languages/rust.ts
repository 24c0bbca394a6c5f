import { DomainError } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { readFile, readdir, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { isWithin } from '../../files/is-within.js';
import { findProgram } from '../../programs/find-program.js';
import type { Language, Setup, Surroundings } from './language.js';

/** Cargo hands its `[env]` to rustc, where these decide what is loaded or started. */
const LOADS_CODE = /^(LD_|DYLD_|RUSTC|RUSTUP_|(PATH|HOME|ENV|BASH_ENV|GCONV_PATH|CARGO_HOME)$)/;
/** A rust-analyzer.toml outranks the client's settings. */
const RUNS_COMMANDS = /^(cargo|check|procMacro|rustc|workspace|linkedProjects)/;

export const rust: Language = {
  name: 'rust',
  command: ['rust-analyzer'],
  install: 'rustup component add rust-analyzer rust-src',
  languageIds: { '.rs': 'rust' },
  restartOn: /^(Cargo\.(toml|lock)|rust-analyzer\.toml|rust-toolchain(\.toml)?|config(\.toml)?)$/i,
  lineBreak: /\n/g,
  identifier: /^(r#|')?[\p{ID_Start}_]\p{ID_Continue}*$/u,
  limitation: 'rust-analyzer finds only some errors; cargo_check finds all.',
  restartsOnDeletion: true,

  async lacks({ program, folders }) {
    if (await isEmptyRustupProxy(program)) return 'rust-analyzer';
    return (await findProgram('cargo', folders)) ? undefined : 'cargo';
  },

  async setUp(surroundings) {
    const { trusted, scratch, output } = surroundings;
    if (!trusted) await refuseWhatCannotBeOverridden(surroundings);
    const sysroot = await output('rustc', '--print', 'sysroot');
    const options = {
      // Naming them also keeps it from obeying a rust-project.json, which chooses the compiler.
      linkedProjects: await workspaces(surroundings),
      cargo: {
        buildScripts: { enable: trusted },
        // Cargo would otherwise write Cargo.lock.
        extraArgs: ['--locked'],
        sysrootSrc: await standardLibrary(surroundings, sysroot),
      },
      procMacro: { enable: trusted },
      checkOnSave: false,
      cachePriming: { enable: false },
      workspace: { symbol: { search: { kind: 'all_symbols', limit: 2000, excludeImports: true } } },
    };
    const { env, firstOnPath } = trusted ? {} : pinnedTo(sysroot);
    return { options, firstOnPath, env: { ...env, CARGO_TARGET_DIR: join(scratch, 'target') } };
  },

  observe(connection, readiness) {
    readiness.begin('loading');
    connection.on('experimental/serverStatus', ({ quiescent, health, message }) => {
      if (health === 'ok') readiness.troubles.clear();
      else readiness.troubles.set('health', message ?? health);
      if (quiescent) readiness.end('loading');
      else readiness.begin('loading');
    });
  },

  overlooks: (diagnostics) =>
    diagnostics.some(({ code }) => code === 'unlinked-file') ? 'No crate includes this file as a module.' : undefined,
};

/** Overrides each way in which rust-toolchain.toml and .cargo/config.toml can name a program. */
function pinnedTo(sysroot: string): Setup {
  return {
    firstOnPath: join(sysroot, 'bin'),
    env: {
      RUSTUP_TOOLCHAIN: sysroot,
      RUSTC: join(sysroot, 'bin/rustc'),
      RUSTC_WRAPPER: '',
      RUSTC_WORKSPACE_WRAPPER: '',
      CARGO_ENCODED_RUSTFLAGS: '',
      // A fetch runs credential providers and Git.
      CARGO_NET_OFFLINE: 'true',
    },
  };
}

/**
 * The library's source without its manifest. With one, rust-analyzer has Cargo fetch the library's own dependencies,
 * and where that fails, offline or confined, it knows no standard type. Without, it links the crates by itself.
 */
async function standardLibrary({ scratch, output }: Surroundings, sysroot: string): Promise<string | undefined> {
  const source = process.env.RUST_SRC_PATH ?? join(sysroot, 'lib/rustlib/src/rust/library');
  if (!existsSync(source)) return undefined;
  const links = join(scratch, 'library');
  // Made under the server's confinement, since the server may have left anything in its folder.
  await output('/bin/sh', '-c', 'rm -rf "$1" && mkdir "$1" && ln -s "$0"/* "$1" && rm -f "$1"/Cargo.*', source, links);
  return links;
}

async function refuseWhatCannotBeOverridden({ root, landmarks }: Surroundings): Promise<void> {
  for (const path of landmarks) {
    const isCargo = /(^|\/)\.cargo\/config(\.toml)?$/i.test(path);
    if (!isCargo && basename(path).toLowerCase() !== 'rust-analyzer.toml') continue;
    const table = await readTable(join(root, path));
    const keys = Object.keys(table ?? {});
    const variables = Object.keys(table?.env ?? {}).filter((name) => LOADS_CODE.test(name));
    const [risk] = isCargo
      ? [...keys.filter((key) => /^(include|host|unstable)$/.test(key)), ...variables.map((name) => `env.${name}`)]
      : keys.filter((key) => RUNS_COMMANDS.test(key));
    if (table && risk === undefined) continue;
    throw new DomainError(
      'lsp_unavailable',
      `${path} ${table ? `sets ${risk}, which` : 'is not valid TOML, and'} could make rust-analyzer run the project's code.`,
      'Use search_project_texts, or ask the user to set lsp.run_project_code on the runner.',
    );
  }
}

/** Each manifest that is not under a workspace's, or that starts a workspace of its own. */
async function workspaces({ root, landmarks }: Surroundings): Promise<string[]> {
  const manifests = landmarks.filter((path) => basename(path) === 'Cargo.toml').map((path) => join(root, path));
  if (manifests.length === 0) {
    throw new DomainError('lsp_unsupported', 'The project has no Cargo.toml.', 'Use search_project_texts.');
  }
  const tops: string[] = [];
  for (const manifest of manifests) if ((await readTable(manifest))?.workspace) tops.push(manifest);
  return manifests.filter((path) => tops.includes(path) || !tops.some((top) => isWithin(dirname(top), path)));
}

async function readTable(file: string): Promise<Record<string, unknown> | undefined> {
  try {
    return parse((await readFile(file, 'utf8')).replace(/^\ufeff/, ''));
  } catch {
    return undefined;
  }
}

/** rustup puts a `rust-analyzer` on the PATH whether or not a toolchain has that component. */
async function isEmptyRustupProxy(program: string): Promise<boolean> {
  const [proxy, rustup] = await Promise.all([stat(program), stat(join(program, '../rustup')).catch(() => undefined)]);
  if (proxy.ino !== rustup?.ino) return false;
  const home = join(process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'), 'toolchains');
  const toolchains = await readdir(home).catch(() => []);
  return !toolchains.some((name) => existsSync(join(home, name, 'bin/rust-analyzer')));
}
