// What 1 GB of output costs the server, the runner and the supervisor, and how other calls fare meanwhile.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { client, compare, folder, start } from './product.mjs';

const KEY = 'key-of-the-flood-run-0123456789';
const BYTES = 1024 ** 3;
const FLOODS = {
  'one line': `head -c ${BYTES} /dev/zero | tr '\\0' x`,
  'log lines': `yes 'INFO request 12345 served from the cache in 17 ms' | head -c ${BYTES}`,
  'two-byte lines': `yes | head -c ${BYTES}`,
};

const dir = folder();
writeFileSync(join(dir, 'a.txt'), 'a\n');
const server = await start(['server', '--port', '0', '--data', folder()], { FARHAND_SHARED_KEY_ENABLED: 'true' });
const runner = await start(['connect', server.url, dir, '--key', KEY, '--data', folder()]);
const call = client(server.url, KEY);
const { project } = runner;
const shell = (command) => call('run_shell', { project, command });
const read = () => call('read_files', { project, items: [{ path: 'a.txt' }] });
const pids = {
  server: server.pid,
  runner: runner.pid,
  supervisor: Number((await shell('echo $PPID')).output.stdout_tail),
};

async function megabytes() {
  const { stdout } = await promisify(execFile)('ps', ['-o', 'pid=,rss=', '-p', Object.values(pids).join(',')]);
  const sizes = new Map(
    stdout
      .trim()
      .split('\n')
      .map((line) => line.trim().split(/\s+/).map(Number)),
  );
  return Object.values(pids).map((pid) => sizes.get(pid) / 1024);
}

const idle = await compare({ read, true: () => shell('true') }, 100);
console.log(`idle: read_files ${idle.read.toFixed(1)} ms, run_shell true ${idle.true.toFixed(1)} ms (medians)`);

// One baseline for all three, so that no flood hides behind memory that an earlier one took.
const before = await megabytes();
for (const [name, command] of Object.entries(FLOODS)) {
  const began = performance.now();
  const { job_id } = (await call('run_job', { project, command })).output;
  let item;
  const watching = (async () => {
    const wait = { items: [{ job_id }], wait_secs: 20, wake_on: 'terminal' };
    do [item] = (await call('observe_jobs', wait)).output.items;
    while (item.terminal === false);
  })();
  let peak = before;
  const latencies = [];
  do {
    await sleep(50);
    latencies.push((await compare({ read }, 1)).read);
    peak = (await megabytes()).map((size, at) => Math.max(size, peak[at]));
  } while (!item || item.terminal === false);
  await watching;
  if (item.exit_code !== 0) throw new Error(`The flood failed: ${JSON.stringify(item)}`);

  latencies.sort((a, b) => a - b);
  const growth = Object.keys(pids).map((part, at) => `${part} +${(peak[at] - before[at]).toFixed(0)} MB`);
  console.log(
    `${name}: ${((performance.now() - began) / 1000).toFixed(1)} s; ${growth.join(', ')}; ` +
      `read_files median ${latencies[latencies.length >> 1].toFixed(1)} ms, worst ${latencies.at(-1).toFixed(0)} ms; ` +
      `result ${Buffer.byteLength(JSON.stringify(item))} B, ${item.dropped_bytes} B dropped`,
  );
}
console.log(`load average ${loadavg()[0].toFixed(1)}`);
process.exit(0);
