import { type Dirent, readdirSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { isWithin } from '../../../files/is-within.js';
import { look } from '../../../files/stamp.js';
import { pathFolders } from '../../find-program.js';
import { type Mount, mountsAt, realOf } from '../mounts.js';
import { type UserFolders, type Variables, under } from './user-folders.js';

const IN_HOME = `.nvm .volta .fnm .nodenv .bun/bin .bun/install/global .deno/bin .yarn/bin .pyenv .rye .pixi/envs .conda/envs
  miniconda3 anaconda3 miniforge3 micromamba .rustup .goenv .gvm sdk .rbenv .rvm .gem/ruby .sdkman .jdks .asdf .dotnet
  .ghcup .opam .nix-profile .linuxbrew .tool-versions .local/lib .local/pipx/venvs .config/mise/config.toml`;
const IN_DATA = 'fnm mise pipx/venvs uv/python uv/tools pnpm/global pnpm/nodejs pypoetry gem virtualenvs';
/** Each names a toolchain's home, or is a list of the places in which one looks for code. */
const NAMING_VARIABLE =
  /^(?:(?:JAVA|JDK|RUSTUP|VOLTA|MAVEN|M2|GRADLE|GEM|CUDA|ANDROID|PYTHON|WORKON)_?HOME|(?:GO|PYENV_|RBENV_|GOENV_|NODENV_|DOTNET_|FLUTTER_|ANDROID_SDK_)ROOT|(?:NVM|FNM|SDKMAN|ASDF|ASDF_DATA|MISE_DATA|SSL_CERT|UV_PYTHON_INSTALL)_DIR|(?:PYTHON|NODE_|GEM_|CLASS|C|LD_LIBRARY_|LIBRARY_|PKG_CONFIG_|CMAKE_PREFIX_|RUST_SRC_|PLAYWRIGHT_BROWSERS_)PATH|VIRTUAL_ENV|(?:CONDA|MAMBA_ROOT)_PREFIX|PIP_FIND_LINKS)$/;
/** These are large, and their links stay among the system's own files. */
const SYSTEM_FOLDER = /^(?:\/usr)?\/s?bin$/;

export interface ToolchainSearch {
  folders: UserFolders;
  env: Variables;
  /** Further programs and files that the runner's owner has named. */
  named: string[];
  /** A command could have made any link in these. */
  untrusted: string[];
  /** Called with each path on which the answer depends. */
  reads: (path: string) => void;
}

/** What must be readable so that the programs on the PATH run, though they live in a folder that is hidden. */
export function toolchainMounts({ folders, env, named, untrusted, reads }: ToolchainSearch): Mount[] {
  const { home, data, cargo, go, gradle } = folders;
  const shared = [home, join(home, '.local'), data, cargo, go, gradle, '/tmp', '/var/tmp'].flatMap(
    (path) => realOf(path) ?? [],
  );
  const isNarrow = (path: string): boolean => !shared.some((folder) => isWithin(path, folder));
  const isTrusted = ({ path }: Mount): boolean => !untrusted.some((folder) => isWithin(folder, path));
  const mounts = new Map<string, Mount>();
  const show = (path: string): string | undefined => {
    const found = mountsAt(path, 'readable');
    const real = found.at(-1)?.path;
    if (real === undefined || !found.every(isTrusted) || !isNarrow(real)) return undefined;
    for (const mount of found) mounts.set(mount.path, mount);
    const installation = installationOf(real);
    if (isNarrow(installation)) mounts.set(installation, { kind: 'readable', path: installation });
    return real;
  };

  const onPath = pathFolders(env.PATH);
  const listed = Object.entries(env).flatMap(([name, value = '']) =>
    NAMING_VARIABLE.test(name) ? value.split(':') : [],
  );
  const homes = [
    ...under(home, IN_HOME),
    ...under(data, IN_DATA),
    join(cargo, 'bin'),
    join(cargo, 'env'),
    join(go, 'bin'),
  ];
  for (const path of [...homes, ...listed, ...named, ...onPath].filter((path) => isAbsolute(path))) {
    reads(path);
    const real = show(path);
    if (real === undefined || !onPath.includes(path) || SYSTEM_FOLDER.test(real)) continue;
    for (const entry of entriesIn(real)) if (entry.isSymbolicLink()) show(join(real, entry.name));
  }
  return [...mounts.values()];
}

/** A program needs what was installed with it. A `bin` of loose scripts gives no right to the folder around it. */
function installationOf(path: string): string {
  const packages = /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
  if (packages) return packages;
  const bin = [path, dirname(path)].find((folder) => /^(?:s?bin|shims)$/.test(basename(folder)));
  if (bin === undefined) return path;
  return under(dirname(bin), 'lib lib64 libexec include pkg').some((sibling) => look(sibling)) ? dirname(bin) : path;
}

export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
