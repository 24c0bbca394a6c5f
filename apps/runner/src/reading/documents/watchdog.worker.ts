// V8's own limit leaves out buffers, which is where a stream inflates. This thread runs while the main one is busy.
import { parentPort } from 'node:worker_threads';
import { MAX_MEMORY_BYTES, MAX_SECONDS } from './limits.js';

const INTERVAL_MS = 5;

setInterval(() => {
  if (process.memoryUsage.rss() > MAX_MEMORY_BYTES || process.uptime() > MAX_SECONDS)
    process.kill(process.pid, 'SIGKILL');
}, INTERVAL_MS);
parentPort?.postMessage('watching');
