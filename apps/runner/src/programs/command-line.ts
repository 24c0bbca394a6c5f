import { type Command, installed } from '@farhand/protocol';
import type { ShellProfile } from '../config/command-policy.js';
import { defaultShell } from './find-program.js';

/** A script is not one of these: it is written to a file first, and then run by its argv. */
export type ProgramCommand = Exclude<Command, { script: string }>;

/** Returns the argv for a command. Arguments stay arguments: none is ever pasted into shell text. */
export async function commandLine(
  command: ProgramCommand,
  profile: ShellProfile | undefined,
  path: string | undefined,
): Promise<string[]> {
  const setUp = profile?.init_script?.trim() ? initialise(profile.init_script) : '';
  if ('argv' in command && !setUp) return command.argv;

  const named = 'shell' in command ? command.program : undefined;
  const program = named ?? profile?.program ?? (await defaultShell(path));
  const flags = named && named !== profile?.program ? ['-c'] : (profile?.args ?? ['-c']);
  if ('argv' in command) return [program, ...flags, `${setUp}exec "$@"`, program, ...command.argv];
  if (!command.login) return [program, ...flags, setUp + command.shell];
  // /etc/profile resets PATH, which would put the system's tools ahead of those the user chose.
  const keepPath = path ? `PATH=${quoted(path)}:$PATH; ` : '';
  return [program, '-l', ...flags, keepPath + setUp + command.shell];
}

/** A check that ran on the wrong toolchain would be worse than one that did not run. */
function initialise(script: string): string {
  return `{ ${script}\n} || { echo "The shell profile's init_script failed." >&2; exit 125; }\n`;
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** Puts the program that holds a terminal in front of a command. Node's options are for the command, and not for it. */
export function inTerminal(
  argv: string[],
  { NODE_OPTIONS, ...env }: Record<string, string>,
): { argv: string[]; env: Record<string, string> } {
  return {
    argv: [process.execPath, installed('dist/apps/runner/src/jobs/terminal/main.js'), ...argv],
    env: { ...env, ...(NODE_OPTIONS !== undefined && { FARHAND_NODE_OPTIONS: NODE_OPTIONS }) },
  };
}
