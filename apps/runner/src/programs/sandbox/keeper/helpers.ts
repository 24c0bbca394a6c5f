import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

const PATIENCE_MS = 20_000;
/** The newer system calls do not follow a descriptor's link to a mount's target. */
const ENVIRONMENT = { LC_ALL: 'C', LIBMOUNT_FORCE_MOUNT2: 'always' };

/** Runs a set-up program, which finds `descriptors` from number 3 on. A failure's message is its complaint. */
export async function run([file = '', ...args]: string[], descriptors: number[] = []): Promise<void> {
  const child = spawn(file, args, { env: ENVIRONMENT, stdio: ['ignore', 'ignore', 'pipe', ...descriptors] });
  // The limit covers its output too, which a child that it left behind may hold open.
  const ended = once(child, 'close', { signal: AbortSignal.timeout(PATIENCE_MS) }).catch((error: unknown) => {
    child.kill('SIGKILL');
    throw (error as Error).name === 'AbortError' ? new Error(`${file} did not end`) : error;
  });
  const [complaint, [code]] = await Promise.all([complaintOf(child), ended as Promise<unknown[]>]);
  if (code !== 0) throw new Error(complaint || `${file} failed`);
}

/** A process that keeps namespaces alive until its input closes, as it does if its parent is killed. */
export interface Holder {
  pid: number;
  ended: Promise<unknown>;
  release(): void;
}

/** It loops, since a confined command may kill its reader. While it waits, it also reaps the orphans. */
const HOLD = `read -r pid _ </proc/self/stat; echo "$pid"; exec 3<&0
until read -r _ <&3 & wait $!; [ $? = 1 ]; do :; done`;

/** `prefix` is what makes the namespaces. */
export async function hold(prefix: string[], shell: string): Promise<Holder> {
  const [file, ...args] = [...prefix, shell, '-c', HOLD];
  const child = spawn(file, args, { env: ENVIRONMENT, cwd: '/' });
  const ended = once(child, 'exit');
  const complaint = complaintOf(child);
  const failed = ended.then(async () => Promise.reject(new Error((await complaint) || `${file} ended at once`)));
  const [line] = (await Promise.race([once(child.stdout, 'data'), failed])) as [Buffer];
  return { pid: Number(line), ended, release: () => void child.stdin.destroy() };
}

async function complaintOf({ stderr }: ChildProcess): Promise<string> {
  return stderr ? ((await text(stderr)).trim().split('\n')[0] ?? '') : '';
}
