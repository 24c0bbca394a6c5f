import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { goFlags } from './go-flags.js';
import { lineBatches } from './lines.js';
import type { Step } from './plan.js';

/** How long to keep reading after the tool has ended, when something that it started still holds its output open. */
const LINGER_MS = 2000;
const MERGING = ['/bin/sh', '-c', 'exec "$0" "$@" 2>&1'];
const NOT_FOUND = 127;

/** Resolves with the exit code, or with the reason why the program could not start. */
export async function execute(
  { argv, cwd, env = {}, bins = [], merged }: Pick<Step, 'argv' | 'cwd' | 'env' | 'bins' | 'merged'>,
  reports: string,
  prepared: Record<string, string>,
  read: (line: string) => string | undefined,
): Promise<number | string> {
  const fill = (text: string): string => text.replace(/(?<=^|=)\{reports\}/, () => reports);
  const [program = '', ...args] = [...(merged ? MERGING : []), ...argv.map(fill)];
  const own = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value)]));
  const PATH = prepared.PATH ?? [...bins, process.env.PATH].join(delimiter);
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...withoutCaches(), ...own, ...prepared, PATH },
    stdio: ['ignore', 'pipe', 'pipe'],
  });

  const echo = async (from: Readable, to: NodeJS.WriteStream): Promise<void> => {
    for await (const lines of lineBatches(from)) {
      const shown = lines.map(read).filter((line) => line !== undefined);
      if (shown.length > 0 && !to.write(`${shown.join('\n')}\n`)) await once(to, 'drain');
    }
  };
  const echoed = Promise.all([echo(child.stdout, process.stdout), echo(child.stderr, process.stderr)]);
  try {
    const [code] = (await once(child, 'exit')) as [number | null];
    await Promise.race([echoed, sleep(LINGER_MS)]);
    return merged && code === NOT_FOUND ? `${argv[0] ?? ''} is not on the runner's PATH` : (code ?? 1);
  } catch (error) {
    if (child.pid !== undefined) throw error;
    const { code = '' } = error as NodeJS.ErrnoException;
    return code === 'ENOENT' ? `${program} is not on the runner's PATH` : `${program} cannot be run (${code})`;
  }
}

/** Any script may reach one of these tools. A daemon would also answer from the folder when a view is meant. */
function withoutCaches(): Record<string, string> {
  return {
    GOFLAGS: goFlags(),
    TURBO_FORCE: 'true',
    TURBO_DAEMON: 'false',
    NX_SKIP_NX_CACHE: 'true',
    NX_DAEMON: 'false',
    GRADLE_OPTS: `${process.env.GRADLE_OPTS ?? ''} -Dorg.gradle.daemon=false -Dorg.gradle.caching=false`.trim(),
  };
}
