// What every benchmark needs: the built product as real processes, a lean client, and a fair way to compare.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const FARHAND = fileURLToPath(new URL('../../dist/bundle/farhand.js', import.meta.url));
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'farhand-bench-')));
const children = new Set();
const agent = new Agent({ keepAlive: true });

process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

/** An empty folder, removed when the benchmark exits. */
export function folder() {
  return mkdtempSync(join(scratch, 'd-'));
}

/** Starts `farhand ARGS`, and resolves with the fields of its `--json` line, its `pid` and `kill(signal)`. */
export async function start(args, env = {}, onLog = undefined) {
  const child = spawn(process.execPath, [FARHAND, ...args, '--json'], {
    env: { ...process.env, FARHAND_LOG_LEVEL: 'error', ...env },
    stdio: ['ignore', 'pipe', onLog ? 'pipe' : 'inherit'],
  });
  if (onLog) createInterface(child.stderr).on('line', onLog);
  children.add(child);
  const exited = once(child, 'exit').then(() => children.delete(child));
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited.then(() => [])]);
  if (line === undefined) throw new Error(`farhand ${args[0]} ended before it was ready.`);
  const kill = (signal = 'SIGKILL') => child.kill(signal) && exited;
  return { ...JSON.parse(line), pid: child.pid, kill };
}

/** Returns `call(tool, params)`, which resolves with the `{success, output, error}` envelope. */
export function client(url, token) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  return async (tool, params = {}) => {
    const sent = request(`${url}/api/tools/call`, { method: 'POST', agent, headers }).end(
      JSON.stringify({ tool, params }),
    );
    const [response] = await once(sent, 'response');
    return json(response);
  };
}

/** The median milliseconds of each task. They take turns, so that a busy machine slows all of them alike. */
export async function compare(tasks, rounds) {
  const samples = Object.keys(tasks).map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, task] of Object.values(tasks).entries()) {
      const began = performance.now();
      await task();
      samples[at].push(performance.now() - began);
    }
  }
  const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
  return Object.fromEntries(Object.keys(tasks).map((name, at) => [name, median(samples[at])]));
}

/** For each kind of caller, the calls a second of 16 that never pause, once they are warm. The kinds take turns. */
export async function callsPerSecond(kinds, burst = 2000) {
  const tasks = {};
  for (const [name, newCaller] of Object.entries(kinds)) {
    const callers = [];
    while (callers.length < 16) callers.push(await newCaller());
    tasks[name] = async () => {
      let left = burst;
      await Promise.all(
        callers.map(async (call) => {
          while (left-- > 0) await call();
        }),
      );
    };
  }
  await compare(tasks, 5);
  const times = Object.entries(await compare(tasks, 5));
  return Object.fromEntries(times.map(([name, ms]) => [name, Math.round(burst / (ms / 1000))]));
}

export const megabytes = (pid) =>
  Math.round(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);
