import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { databaseOf } from './database.js';
import { followUpAudit } from './follow-ups.js';

export const FARHAND = fileURLToPath(new URL('../../dist/bundle/farhand.js', import.meta.url));

export const NODE = process.env.TEST_NODE ?? process.execPath;

export type Env = Record<string, string | undefined>;

/** A process that lives for seconds spends more on optimising its code, and on growing its heap, than that saves. */
const SHORT_LIVED = ['--max-opt=1', '--single-threaded-gc', '--min-semi-space-size=16', '--initial-old-space-size=256'];

const running = new Set<ChildProcess>();

function spawnFarhand(args: string[], env: Env, program = FARHAND, wrapper: string[] = [], cwd?: string) {
  const isServer = program === FARHAND && ['server', 'share'].includes(args[0]);
  const [command, ...rest] = [
    ...wrapper,
    env.TEST_NODE ?? NODE,
    ...SHORT_LIVED,
    ...(isServer ? followUpAudit() : []),
    program,
    ...args,
  ];
  const child = spawn(command, rest, {
    env: { ...process.env, ...env },
    cwd,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  running.add(child);
  const exited = once(child, 'exit').then(([code]) => {
    running.delete(child);
    return code as number | null;
  });
  return { child, exited };
}

/** Runs a `farhand` command to its end. */
export async function runFarhand(args: string[], env: Env = {}, cwd?: string) {
  const { child, exited } = spawnFarhand(args, env, FARHAND, [], cwd);
  const [code, stdout, stderr] = await Promise.all([exited, text(child.stdout), text(child.stderr)]);
  return { code, stdout, stderr };
}

/** Starts a long-running `farhand` command, and returns once it is ready, with the fields of its `--json` line. */
export async function startFarhand(args: string[], env: Env = {}, program = FARHAND, wrapper: string[] = []) {
  const setting = { server: 'FARHAND_DATABASE_URL', share: 'FARHAND_SHARE_DATABASE_URL' }[args[0]];
  const database = setting &&
    args.includes('--data') && { [setting]: await databaseOf(args[args.lastIndexOf('--data') + 1]) };
  const { child, exited } = spawnFarhand([...args, '--json'], { ...database, ...env }, program, wrapper);
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (chunk) => (log += chunk));
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), once(child, 'close').then(() => [])]);
  if (line === undefined) throw new Error(`farhand ${args[0]} ended before it was ready:\n${log}`);
  const end = (signal: NodeJS.Signals) => () => {
    child.kill(signal);
    return exited;
  };
  return { ...JSON.parse(line), pid: child.pid, exited, log: () => log, stop: end('SIGTERM'), kill: end('SIGKILL') };
}

export async function stopProcesses() {
  const stopping = [...running].map(async (child) => {
    const patience = setTimeout(() => child.kill('SIGKILL'), 10_000);
    child.kill('SIGTERM');
    await once(child, 'exit');
    clearTimeout(patience);
  });
  await Promise.all(stopping);
}
