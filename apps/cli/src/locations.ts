import { DomainError, fromHome, sha256Hex, slug } from '@farhand/protocol';
import { realpathSync, statSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { basename, isAbsolute, join, resolve } from 'node:path';

function xdg(variable: string, fallback: string): string {
  const chosen = process.env[variable];
  return join(chosen && isAbsolute(chosen) ? chosen : join(homedir(), fallback), 'farhand');
}

/** Holds the state of every server and runner of this user that was given no `--data`. */
export function stateHome(): string {
  return xdg('XDG_STATE_HOME', '.local/state');
}

/** The absolute path of a `--data`, or of its setting. */
export function chosenData(data: string): string {
  return resolve(fromHome(data));
}

/** One for all of this user's runners, except those that were given a `--data`. */
export function skillsDir(data: string | undefined): string {
  return join(data ? chosenData(data) : xdg('XDG_DATA_HOME', '.local/share'), 'skills');
}

export function serverData(chosen: string | undefined): string {
  return chosenData(chosen ?? join(stateHome(), 'server'));
}

/** Worktrees hold people's work and are projects, so they stand apart from the state, which is hidden from tools. */
export function runnerLocations(
  data: string | undefined,
  name: string,
): { home: string; dataDir: string; worktreesDir: string; skillsDir: string } {
  const home = data ? chosenData(data) : join(stateHome(), name);
  const worktreesDir = data ? join(home, 'worktrees') : join(xdg('XDG_DATA_HOME', '.local/share'), 'worktrees', name);
  return { home, dataDir: join(home, 'runner'), worktreesDir, skillsDir: skillsDir(data) };
}

export function connectLocations(
  data: string | undefined,
  folder: Folder,
  clientId: string,
): ReturnType<typeof runnerLocations> {
  return runnerLocations(data, `connect-${folder.projectId}-${digest(`${clientId} ${folder.path}`)}`);
}

export interface Folder {
  path: string;
  name: string;
  projectId: string;
  /** Differs by folder, so that two runners started on one machine do not displace each other. */
  clientId: string;
}

/** The folder to serve, and the ids that follow from it. */
export function describeFolder(dir: string): Folder {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    throw new DomainError('not_directory', `${dir} is not a folder.`, 'Check the path.');
  const path = realpathSync(dir);
  return {
    path,
    name: basename(path).slice(0, 120),
    projectId: slug(basename(path), 40) || 'project',
    clientId: `${slug(hostname().replace(/\..*/, ''), 24) || 'runner'}-${digest(path, 4)}`,
  };
}

export function digest(text: string, length = 8): string {
  return sha256Hex(text).slice(0, length);
}
