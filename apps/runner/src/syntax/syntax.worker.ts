import { parentPort } from 'node:worker_threads';
import { type Rewrite, newFault } from './new-fault.js';

// A parser that throws may have spoiled its WebAssembly memory, so the rejection is left to end this thread.
parentPort?.on('message', (rewrite: Rewrite) => void newFault(rewrite).then((fault) => parentPort?.postMessage(fault)));
