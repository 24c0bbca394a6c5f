import { DomainError } from '@farhand/protocol';
import { homedir } from 'node:os';
import type { ShellProfile } from '../config/command-policy.js';
import type { RunnerSettings } from '../config/runner-settings.js';

type Shell = RunnerSettings['shell'];

/** Nothing if there is no such profile, or none is chosen and none is the default. */
export function findProfile(
  { default_profile, profiles }: Shell,
  chosen: string | undefined,
): ShellProfile | undefined {
  const name = chosen ?? default_profile;
  return name !== undefined && Object.hasOwn(profiles, name) ? profiles[name] : undefined;
}

export function projectProfile(shell: Shell, chosen: string | undefined): ShellProfile | undefined {
  const profile = findProfile(shell, chosen);
  if (profile || chosen === undefined) return profile;
  throw new DomainError(
    'agent_capability_unavailable',
    `The project's shell profile "${chosen}" is not among the runner's [shell.profiles].`,
    "Ask the user to correct the runner's configuration.",
  );
}

export function pluginProfile(shell: Shell, chosen: string | undefined): ShellProfile | undefined {
  const profile = findProfile(shell, chosen);
  if (profile || chosen === undefined) return profile;
  throw new Error(`Its profile "${chosen}" is not among [shell.profiles].`);
}

/** The shell that a profile names, and the paths in its script, such as a version manager's. */
export function pathsInProfile({ program = '', init_script = '' }: Partial<ShellProfile> = {}): string[] {
  const script = init_script.replace(/(?<![\w/])(?:~|"?\$HOME"?|"?\$\{HOME\}"?)(?=\/)/g, () => homedir());
  return [program, ...(script.match(/(?<![\w.}/])\/[^\s"':;|&()<>$]+/g) ?? [])];
}
