// Loaded into a process by the soak. On SIGUSR2 it collects the garbage, and writes the bytes that are still in use.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

process.on('SIGUSR2', () => {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  const report = join(process.env.MEMORY_REPORTS, String(process.pid));
  writeFileSync(`${report}.new`, String(heapUsed + external));
  renameSync(`${report}.new`, report);
});
