// node test/bench/soak.mjs [MINUTES] [SEED]: a server and a runner under a paced mix of everyday work, on Linux.
// Exits 1 if a call fails unexpectedly, or if memory, descriptors, processes or temporary files grow past their bounds.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { flakyLink } from './link.mjs';
import { folder, megabytes, start } from './product.mjs';
import { MIX, User } from './soak-mix.mjs';
import { serve, tokenFor } from './team.mjs';

const [minutes = 10, seed = 1] = process.argv.slice(2).map(Number);
if (!(minutes > 0) || !Number.isInteger(seed)) throw new Error('Usage: soak.mjs [MINUTES] [SEED]');

const USERS = 4;
const ACTION_EVERY_MS = 700;
const ROUNDS = 20;
/** A fifth of the run. The first is the warm-up, and the second is compared with the last. */
const WINDOW = ROUNDS / 5;
const SETTLE_MS = 1500;
const GROWTH_ALLOWED = {
  'server MB': 15,
  'server live MB': 3,
  'server descriptors': 0,
  'runner MB': 15,
  'runner live MB': 3,
  'runner descriptors': 0,
  'supervisor MB': 10,
  // Its stock of spare pipes rises and falls by this many.
  'supervisor descriptors': 32,
};

function seeded(state) {
  return (below) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * below);
}

const [project, runnerData, temp] = [folder(), folder(), folder()];
const lines = Array.from({ length: 200 }, (_, at) => `line ${at} of a file that is here to be read\n`).join('');
for (let at = 0; at < 100; at++) writeFileSync(join(project, `${at}.txt`), `mark 0;\n${lines}`);
writeFileSync(join(project, 'large.bin'), Buffer.alloc(3 << 20));
const author = ['-c', 'user.name=Soak', '-c', 'user.email=soak@example.invalid'];
for (const args of ['init -q', 'add .', 'commit -qm Start'])
  execFileSync('git', [...author, ...args.split(' ')], { cwd: project });

const probe = `--expose-gc --import ${new URL('memory-probe.mjs', import.meta.url)}`;
const env = { TMPDIR: temp, NODE_OPTIONS: probe, MEMORY_REPORTS: folder() };
const server = await serve(env);
const link = { ...(await flakyLink(server.url)), cutAt: 0 };
const key = await tokenFor(server, 'worker', 'runner');
const runner = await start(['connect', link.url, project, '--key', key, '--data', runnerData], env);
const shared = { url: server.url, token: await tokenFor(server, 'worker', 'user'), project: runner.project, link };
const users = Array.from(
  { length: USERS },
  (_, at) => new User({ ...shared, file: `${at}.txt`, mark: 0, random: seeded(seed * 7919 + at * 104729) }),
);
for (const user of users) await user.open();
await users[0].ok('run_shell', { command: 'true' });

/** What descends from the server or the runner, zombies included, and what was orphaned in the project. */
function offspring() {
  const all = readdirSync('/proc').flatMap((name) => {
    try {
      const parent = Number(/PPid:\s+(\d+)/.exec(readFileSync(`/proc/${name}/status`, 'utf8'))[1]);
      return /^\d+$/.test(name) ? { pid: Number(name), parent } : [];
    } catch {
      return [];
    }
  });
  const below = (pid) =>
    all.filter(({ parent }) => parent === pid).flatMap((child) => [child.pid, ...below(child.pid)]);
  const orphans = all.map(({ pid }) => pid).filter((pid) => folderOf(pid) === project);
  return [...new Set([...below(server.pid), ...below(runner.pid), ...orphans])];
}

function folderOf(pid) {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return undefined;
  }
}

function temporaryFiles() {
  const matching = (root, pattern) => readdirSync(root, { recursive: true }).filter((path) => pattern.test(path));
  return [
    ...readdirSync(temp),
    ...matching(project, /\.farhand-|\.lock$/),
    ...matching(runnerData, /(^|\/)(transactions|orders)\/|\.(tmp|lock|part)$|\/tmp(_\w+)?$/),
  ];
}

const supervisor = offspring().find((pid) => folderOf(pid)?.startsWith(runnerData));
const pids = { server: server.pid, runner: runner.pid, supervisor };

/** It also collects the garbage, without which resident size only shows when that was last done. */
async function liveMegabytes(pid) {
  const report = join(env.MEMORY_REPORTS, String(pid));
  rmSync(report, { force: true });
  process.kill(pid, 'SIGUSR2');
  do await sleep(250);
  while (!existsSync(report));
  return Math.round(readFileSync(report, 'utf8') / 2 ** 20);
}

async function sample() {
  const figures = {
    'server live MB': await liveMegabytes(server.pid),
    'runner live MB': await liveMegabytes(runner.pid),
  };
  for (const [name, pid] of Object.entries(pids)) {
    figures[`${name} MB`] = megabytes(pid);
    figures[`${name} descriptors`] = readdirSync(`/proc/${pid}/fd`).length;
  }
  return figures;
}

let failures = 0;
function fail(text) {
  if (++failures <= 20) console.error(text.slice(0, 400));
}

async function work(user, until) {
  for (let due = Date.now(); due < until; due = Math.max(due + ACTION_EVERY_MS, Date.now())) {
    await sleep(due - Date.now());
    const action = MIX[user.random(MIX.length)];
    await action(user).catch((error) => fail(`${action.name}: ${error.message}`));
  }
}

async function cutLink(afterMs) {
  await sleep(afterMs);
  link.cutAt = Date.now();
  link.cut();
}

const samples = [];
const roundMs = (minutes * 60_000) / ROUNDS;
const random = seeded(seed);
let [processes, files] = [[], []];
for (let round = 1; round <= ROUNDS; round++) {
  const cut = round % 2 === 1 && cutLink(random(roundMs / 2));
  const until = Date.now() + roundMs;
  await Promise.all([cut, ...users.map((user) => work(user, until))]);
  // Samples are taken at rest, where anything that is still open was leaked.
  for (const user of users) user.agent.destroy();
  await sleep(SETTLE_MS);
  [processes, files] = [offspring().filter((pid) => pid !== supervisor), temporaryFiles()];
  samples.push(await sample());
  const rest = { processes: processes.length, files: files.length, failures };
  console.error(JSON.stringify({ round, ...samples.at(-1), ...rest }));
}

const medianOf = (window, name) => window.map((figures) => figures[name]).sort((a, b) => a - b)[(WINDOW - 1) >> 1];
const table = {};
for (const [name, allowed] of Object.entries(GROWTH_ALLOWED)) {
  const [first, last] = [samples.slice(WINDOW, 2 * WINDOW), samples.slice(-WINDOW)].map((part) => medianOf(part, name));
  table[name] = { 'second fifth': first, 'last fifth': last, 'may grow by': allowed };
  if (last - first > allowed) fail(`${name} grew from ${first} to ${last}`);
}
for (const left of [...processes.map((pid) => `Process ${pid}`), ...files]) fail(`${left} was left behind.`);

console.table(table);
const calls = users.reduce((sum, user) => sum + user.calls, 0);
console.log(`${calls} calls and ${ROUNDS / 2} cut links in ${minutes} minutes, with seed ${seed}.`);
console.log(`Left behind: ${processes.length} processes, ${files.length} temporary files. Failures: ${failures}.`);
process.exit(failures === 0 ? 0 : 1);
