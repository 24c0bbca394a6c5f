import { errorCode, errorMessage } from '@farhand/protocol';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Diagnostics, searchFailed } from './diagnostics.js';
import type { SearchScope } from './search-scope.js';

const COMMON_FLAGS = [
  '--no-config',
  '--no-ignore-dot',
  '--hidden',
  '--null',
  // A mapped file that shrinks would kill the search.
  '--no-mmap',
];

interface OutputReader {
  /** The chunk is a piece of stdout, cut anywhere. */
  write(chunk: Buffer): void;
  /** Set once more output would be of no use. */
  readonly satisfied: boolean;
}

export interface RipgrepRun {
  /** The signal fired before ripgrep ended or the reader had enough. */
  interrupted: boolean;
  exit: number | string;
  diagnostics: Diagnostics;
}

/** Runs ripgrep in the project's root. It follows no link, and every path that it prints starts with `./`. */
export async function ripgrep(
  scope: SearchScope,
  flags: string[],
  reader: OutputReader,
  signal: AbortSignal,
): Promise<RipgrepRun> {
  const { root, secrets } = scope.project;
  const diagnostics = new Diagnostics(secrets);
  const start = scope.path === '.' ? './' : `./${scope.path}`;
  // The last glob wins, so nothing in `flags` can bring .git back.
  const args = [...COMMON_FLAGS, ...scope.flags, ...flags, '--iglob=!.git', '--', start];
  try {
    const { rgPath } = await import('@vscode/ripgrep');
    if (signal.aborted) return { interrupted: true, exit: 0, diagnostics };
    const child = spawn(rgPath, args, { cwd: root, stdio: ['ignore', 'pipe', 'pipe'] });
    const stop = (): void => void child.kill('SIGKILL');
    createInterface(child.stderr).on('line', (line) => diagnostics.read(line));
    child.stdout.on('data', (chunk: Buffer) => {
      if (!reader.satisfied) reader.write(chunk);
      if (reader.satisfied) stop();
    });
    signal.addEventListener('abort', stop);
    const [code, killer] = (await once(child, 'close').finally(() => signal.removeEventListener('abort', stop))) as [
      number | null,
      string,
    ];
    const stopped = child.killed && code === null;
    return { interrupted: stopped && !reader.satisfied, exit: stopped ? 0 : (code ?? killer), diagnostics };
  } catch (error) {
    throw searchFailed(`ripgrep could not start: ${errorCode(error) ?? errorMessage(error)}`);
  }
}

/** Calls back with each file that a search of the scope would open, secrets aside, until `visit` returns false. */
export async function walkFiles(
  scope: SearchScope,
  flags: string[],
  visit: (path: string) => unknown,
  signal: AbortSignal,
): Promise<RipgrepRun> {
  let rest: Buffer = Buffer.alloc(0);
  let wantsMore = true;
  const reader = {
    // The walk goes on all the same, to learn what is ignored.
    satisfied: false,
    write(chunk: Buffer): void {
      if (!wantsMore) return;
      const bytes = Buffer.concat([rest, chunk]);
      const whole = bytes.lastIndexOf(0) + 1;
      rest = bytes.subarray(whole);
      for (const printed of bytes.toString('utf8', 0, whole).split('\0').slice(0, -1)) {
        const path = printed.slice('./'.length);
        wantsMore &&= scope.project.secrets.hides(path) || visit(path) !== false;
      }
    },
  };
  const run = await ripgrep(scope, ['--files', '--debug', ...flags], reader, signal);
  const failure = run.diagnostics.failure(run.exit);
  if (failure) throw failure;
  return run;
}
