// V8's own limit leaves out buffers, which is where a stream inflates. This thread runs while the main one is busy.
import { parentPort } from 'node:worker_threads';
import { MAX_MEMORY_BYTES, MAX_SECONDS, OUT_OF_TIME } from './limits.js';

const INTERVAL_MS = 5;

setInterval(() => {
  if (process.memoryUsage.rss() > MAX_MEMORY_BYTES) process.kill(process.pid, 'SIGKILL');
  if (process.uptime() > MAX_SECONDS) process.kill(process.pid, OUT_OF_TIME);
}, INTERVAL_MS);
parentPort?.postMessage('watching');
