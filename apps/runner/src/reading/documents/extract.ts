import { installed } from '@farhand/protocol';
import { Semaphore } from 'async-mutex';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { OpenFile } from '../../files/open-file.js';
import { MAX_MEMORY_MIB, MAX_SECONDS, OUT_OF_TIME } from './limits.js';
import type { Answer, Request } from './messages.js';

const MAIN = installed('dist/apps/runner/src/reading/documents/main.js');
const turns = new Semaphore(2);

/**
 * Reads a document in a process of its own, which has none of the runner's variables and ends itself at its limits. A
 * small file can inflate without bound, and a thread's memory cannot be capped.
 */
export function extract(file: OpenFile, request: Request, signal: AbortSignal): Promise<Answer> {
  return turns.runExclusive(async () => {
    signal.throwIfAborted();
    const child = fork(MAIN, [JSON.stringify(request)], {
      cwd: '/',
      env: {},
      execArgv: ['--disallow-code-generation-from-strings'],
      stdio: [file.fd, 'ignore', 'ignore', 'ipc'],
      signal,
      killSignal: 'SIGKILL',
    });
    let answer: Answer | undefined;
    child.once('message', (message: Answer) => (answer = message));
    const [, ended] = (await once(child, 'close')) as [unknown, NodeJS.Signals | null];
    if (answer) return answer;
    if (ended === null) return { unreadable: 'could not be parsed' };
    const limit = ended === OUT_OF_TIME ? `${MAX_SECONDS} s` : `${MAX_MEMORY_MIB} MiB of memory`;
    return { exceeded: `takes over ${limit} to read` };
  });
}
