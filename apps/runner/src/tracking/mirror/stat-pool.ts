import { installed } from '@farhand/protocol';
import { Mutex } from 'async-mutex';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Question } from './stat.worker.js';
import type { Node } from './tree.js';

const WORKER = installed('dist/apps/runner/src/tracking/mirror/stat.worker.js');
const THREADS = Math.min(availableParallelism(), 4);
/** Each thread takes about 10 MB. */
const IDLE_MS = 60_000;

/** Asking the kernel about each file is nearly all that a look at a large project costs, so threads share it. */
export class StatPool {
  private readonly turn = new Mutex();
  private workers: Worker[] = [];
  private idle?: NodeJS.Timeout;

  /** Those of the nodes that may differ from how they were seen. If a thread fails, that is all of them. */
  suspectsAmong(root: string, nodes: Node[]): Promise<Set<Node>> {
    return this.turn.runExclusive(async () => {
      clearTimeout(this.idle);
      try {
        while (this.workers.length < THREADS) this.workers.push(startWorker());
        const size = Math.ceil(nodes.length / THREADS);
        const shares = this.workers.map((worker, at) => ask(worker, root, nodes.slice(at * size, (at + 1) * size)));
        return new Set((await Promise.all(shares)).flat());
      } catch {
        this.close();
        return new Set(nodes);
      } finally {
        this.idle = setTimeout(() => this.close(), IDLE_MS).unref();
      }
    });
  }

  private close(): void {
    for (const worker of this.workers.splice(0)) void worker.terminate();
  }
}

function startWorker(): Worker {
  const worker = new Worker(WORKER, { execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 4 } });
  // An error that comes after its answer was given up must not end the runner.
  return worker.on('error', () => undefined);
}

async function ask(worker: Worker, root: string, nodes: Node[]): Promise<Node[]> {
  const seen = new Float64Array(nodes.length * 5);
  nodes.forEach(({ ctimeMs, mtimeMs, size, ino, mode }, at) => seen.set([ctimeMs, mtimeMs, size, ino, mode], at * 5));
  const question: Question = { root, paths: nodes.map(({ path }) => path).join('\0'), seen };
  worker.ref();
  worker.postMessage(question, [seen.buffer]);
  const [changed] = (await once(worker, 'message')) as [number[]];
  worker.unref();
  return changed.flatMap((at) => nodes[at] ?? []);
}
