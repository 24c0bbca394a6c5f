import { describe } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { folder } from '../../support/folders.js';
import { run } from '../jobs/support.js';

export const describeOnLinux = process.platform === 'linux' ? describe : describe.skip;

export const COMMIT = 'git -c user.name=T -c user.email=t@example.invalid commit -q';

/** A PATH on which these shell scripts come before the programs of the same names. */
export function pathWith(scripts: Record<string, string>) {
  const real = (name: string) =>
    execFileSync('sh', ['-c', `PATH=$PATH:/usr/sbin command -v ${name}`], { encoding: 'utf8' }).trim();
  const texts = Object.entries(scripts).map(([name, text]) => [name, `#!/bin/sh\nreal=${real(name)}\n${text}\n`]);
  const bin = folder(Object.fromEntries(texts));
  for (const name of Object.keys(scripts)) chmodSync(join(bin, name), 0o755);
  return `${bin}:${process.env.PATH}`;
}

/** As where AppArmor lets only bubblewrap make a user namespace. */
export const NO_USER_NAMESPACES =
  'case "$*" in *--user*) echo "unshare: no namespaces here" >&2; exit 1;; esac; exec $real "$@"';

export const NO_BUBBLEWRAP = 'echo "bwrap: none here" >&2; exit 1';

export const withoutSandbox = () => ({ PATH: pathWith({ unshare: NO_USER_NAMESPACES, bwrap: NO_BUBBLEWRAP }) });

export const BACK_ENDS: [string, () => string | undefined][] = [
  ['Linux namespaces', () => process.env.PATH],
  ['bubblewrap', () => pathWith({ unshare: NO_USER_NAMESPACES })],
];

/** The variables of a user with this home folder, who has not set up any tool through the environment. */
export function userWith(home: string) {
  const settings = Object.keys(process.env).filter((name) => /^(?:npm_|xdg_|git_config|pip_)|_proxy$/i.test(name));
  return { ...Object.fromEntries(settings.map((name) => [name, undefined])), HOME: home };
}

/** What a command printed. It must succeed. */
export async function printed(caller: Caller, command: string) {
  const result = await run(caller, command);
  if (result.exit_code !== 0) throw new Error(`${command} failed: ${JSON.stringify(result)}`);
  return result.stdout_tail ?? '';
}

/** Those of the commands that succeed. */
export async function succeeding(caller: Caller, commands: string[]) {
  const passed: string[] = [];
  for (const command of commands) if ((await run(caller, command)).exit_code === 0) passed.push(command);
  return passed;
}
