import { installed } from '@farhand/protocol';
import { Mutex } from 'async-mutex';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Fault } from './fault.js';
import type { Rewrite } from './new-fault.js';

const IDLE_MS = 5 * 60 * 1000;
const MAX_HEAP_MB = 512;

/** Parses where it holds up no other call and can be stopped. The thread stays while edits keep coming. */
export class SyntaxThread {
  private readonly turn = new Mutex();
  private worker?: Worker;
  private idle?: NodeJS.Timeout;

  /** Rejects if the parser gave up, or the signal fired first. */
  newFault(rewrite: Rewrite, signal: AbortSignal): Promise<Fault | undefined> {
    return this.turn.runExclusive(async () => {
      signal.throwIfAborted();
      clearTimeout(this.idle);
      const worker = (this.worker ??= this.start());
      try {
        worker.postMessage(rewrite);
        const [fault] = (await once(worker, 'message', { signal })) as [Fault | undefined];
        this.idle = setTimeout(() => this.stop(), IDLE_MS).unref();
        return fault;
      } catch (error) {
        this.stop();
        throw error;
      } finally {
        worker.unref();
      }
    });
  }

  private start(): Worker {
    const worker = new Worker(installed('dist/apps/runner/src/syntax/syntax.worker.js'), {
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    // Whoever waits for an answer hears of an error. One that comes later must not end the runner.
    return worker.on('error', () => undefined);
  }

  private stop(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }
}
