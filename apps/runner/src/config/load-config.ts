import { DomainError, errorMessage, fromHome, makeDataFolder } from '@farhand/protocol';
import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { followPath } from '../files/real-path.js';
import { ExtensionSettings } from './extension-settings.js';
import type { RunnerConfig } from './runner-config.js';
import { RunnerSettings } from './runner-settings.js';
import { readTomlFile } from './toml-file.js';

/** What the command line knows and the settings do not. */
export interface Surroundings {
  dataDir: string;
  worktreesDir: string;
  skillsDir: string;
  /** Reads the file that names the skills and plugins, if one does. */
  readExtensions?: () => Promise<ExtensionSettings>;
  /** Used when the settings name no token. */
  token?: string;
  privatePaths: string[];
  credentials: string[];
}

/** A path as a person writes it in a file: `~` is their home, and a relative one starts at the file's folder. */
export function pathFrom(file: string, path: string): string {
  return resolve(dirname(file), fromHome(path));
}

/** The settings in a TOML file, with their paths made absolute. */
export async function readRunnerFile(file: string): Promise<RunnerSettings> {
  const settings = await readTomlFile(file, RunnerSettings);
  const absolute = (path?: string): string | undefined => path && pathFrom(file, path);
  return {
    ...settings,
    ...extensionsFrom(file, settings),
    token_file: absolute(settings.token_file),
    data_dir: absolute(settings.data_dir),
    project_registry_dir: absolute(settings.project_registry_dir ?? settings.projects_dir),
    projects: settings.projects.map((project) => ({ ...project, path: pathFrom(file, project.path) })),
    policy: { ...settings.policy, allowed_roots: settings.policy.allowed_roots.map((root) => pathFrom(file, root)) },
    secrets: { hide: settings.secrets.hide.map(fromHome), allow: settings.secrets.allow.map(fromHome) },
  };
}

/** A file of only `[skills]` and `[plugins]`, for a runner that has no other. */
export async function readExtensionsFile(file: string): Promise<ExtensionSettings> {
  return extensionsFrom(file, await readTomlFile(file, ExtensionSettings));
}

function extensionsFrom(file: string, { skills, plugins }: ExtensionSettings): ExtensionSettings {
  const providers = plugins.providers.map(({ command, cwd, ...provider }) => ({
    ...provider,
    command: fromHome(command),
    cwd: pathFrom(file, cwd),
  }));
  return { skills: { roots: skills.roots.map((root) => pathFrom(file, root)) }, plugins: { providers } };
}

/** The token that the settings hold or point to, else `fallback`. */
export async function tokenOf(
  { token, token_file }: Pick<RunnerSettings, 'token' | 'token_file'>,
  fallback?: string,
): Promise<string> {
  const fromFile = (file: string): Promise<string> =>
    readFile(file, 'utf8').catch((error: unknown) => {
      throw new DomainError(
        'invalid_arguments',
        `Cannot read the key file (${errorMessage(error)}).`,
        'Check its path.',
      );
    });
  const found = (token ?? (token_file ? await fromFile(token_file) : fallback))?.trim();
  if (!found)
    throw new DomainError(
      'invalid_arguments',
      'The runner has no key.',
      'Give --code, --key, --key-file or FARHAND_KEY; in a TOML file, token or token_file.',
    );
  if (!/^[!-~]+$/.test(found)) {
    throw new DomainError(
      'invalid_arguments',
      'The key holds a space or a character that is not ASCII.',
      'Copy it again, and save a key file as UTF-8.',
    );
  }
  return found;
}

export async function resolveConfig(settings: RunnerSettings, surroundings: Surroundings): Promise<RunnerConfig> {
  const real = async (path: string): Promise<string> => (await followPath(resolve(path))).real;
  const token = await tokenOf(settings, surroundings.token);
  makeDataFolder(surroundings.dataDir);
  const dataDir = await real(surroundings.dataDir);
  const registryDir = await real(settings.project_registry_dir ?? join(dataDir, 'registry'));
  const { allowed_roots: roots } = settings.policy;
  const ownFiles = [...surroundings.privatePaths, ...(settings.token_file ? [settings.token_file] : [])];
  const { readExtensions = () => Promise.resolve(settings) } = surroundings;
  return {
    settings,
    skillsDir: await real(surroundings.skillsDir),
    extensions: await readExtensions(),
    rereadExtensions: readExtensions,
    token,
    dataDir,
    registryDir,
    worktreesDir: await real(surroundings.worktreesDir),
    allowedRoots: roots.length > 0 ? await Promise.all(roots.map(real)) : undefined,
    privatePaths: [dataDir, registryDir, ...(await Promise.all(ownFiles.map(real)))],
    credentials: [...new Set([token, ...surroundings.credentials])],
  };
}
