// Runs jobs while the server and the runner are killed and their link is cut, at seeded moments.
// Exits 1 unless every job ran once, with its true exit code and its whole log.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { flakyLink } from './link.mjs';
import { client, folder, start } from './product.mjs';

const defaults = { jobs: '200', faults: '30', seed: '1' };
const options = Object.fromEntries(
  Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]),
);
const [jobCount, faultCount, seed] = Object.keys(defaults).map((name) => Number(parseArgs({ options }).values[name]));

const KEY = 'key-of-the-fault-run-0123456789';
const PATIENCE_MS = 300_000;
const LINES = 4000;

let state = seed;
const random = (below) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * below);

const [project, serverData, runnerData] = [folder(), folder(), folder()];
const startServer = (port) =>
  start(['server', '--port', port, '--data', serverData], { FARHAND_SHARED_KEY_ENABLED: 'true' });
let server = await startServer('0');
const link = await flakyLink(server.url);
const startRunner = () =>
  start(['connect', link.url, project, '--key', KEY, '--client-id', 'box', '--data', runnerData]);
let runner = await startRunner();
const call = client(server.url, KEY);

/** Sends the same call again, as a host does, until `pick` finds what it wants in the output. */
async function insist(tool, params, pick) {
  let answer;
  for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt; await sleep(200)) {
    answer = await call(tool, params).catch((error) => ({ output: {}, error: error.message }));
    const found = pick(answer.output ?? {});
    if (found) return found;
  }
  throw new Error(`${tool} never gave its answer: ${JSON.stringify(answer)}`);
}

async function runJob({ name, tool, pause, exitCode }) {
  const half = (first) => `seq -f '${name} %g' ${first} ${first + LINES / 2 - 1}`;
  const command = `echo >> ${name}; ${half(1)}; sleep ${pause}; ${half(LINES / 2 + 1)}; exit ${exitCode}`;
  const params = { project: runner.project, command, idempotency_key: name };
  const job_id = await insist(tool, params, (output) => output.error_kind !== 'outcome_unknown' && output.job_id);
  const wait = { items: [{ job_id }], wait_secs: 20, wake_on: 'terminal', tail_lines: 1 };
  const end = await insist('observe_jobs', wait, ({ items }) => items?.[0].terminal && items[0]);
  let log = '';
  for (let next = end.exit_code !== undefined && { job_id, limit: LINES }; next;) {
    const page = await insist('read_job_log', next, (output) => output.text !== undefined && output);
    log += page.text;
    next = page.continuation?.arguments;
  }
  const whole = Array.from({ length: LINES }, (_, at) => `${name} ${at + 1}\n`).join('');
  return { name, lost: end.exit_code !== exitCode, brokenLog: log !== whole };
}

const FAULTS = {
  async server() {
    await server.kill();
    server = await startServer(new URL(server.url).port);
  },
  async runner() {
    await runner.kill();
    runner = await startRunner();
  },
  async link() {
    link.drop({ toServer: true, toRunner: random(2) === 0 });
    await sleep(random(300));
    link.cut();
  },
};

const began = performance.now();
const faults = { server: 0, runner: 0, link: 0 };
const running = [];
for (let round = 1; round <= faultCount; round++) {
  // Each fault must meet a working link with calls under way.
  await insist(
    'run_job',
    { project: runner.project, command: 'true' },
    (output) => output.execution_state === 'pending',
  );
  while (running.length < (jobCount * round) / faultCount) {
    const tool = random(2) === 0 ? 'run_job' : 'run_shell';
    running.push(runJob({ name: `job-${running.length}`, tool, pause: random(10) / 10, exitCode: random(4) }));
    await sleep(random(20));
  }
  await sleep(random(2) * random(300));
  const kind = Object.keys(FAULTS)[round % 3];
  faults[kind]++;
  await FAULTS[kind]();
}

const results = (await Promise.all(running)).map((result) => {
  const marks = join(project, result.name);
  return { ...result, runs: existsSync(marks) ? readFileSync(marks).length : 0 };
});
const count = (test) => results.filter(test).length;
const sound = count(({ runs, lost, brokenLog }) => runs === 1 && !lost && !brokenLog);
console.log(
  JSON.stringify({
    seed,
    jobs: results.length,
    faults,
    sound,
    lost: count(({ lost }) => lost),
    ranTwice: count(({ runs }) => runs > 1),
    brokenLogs: count(({ brokenLog }) => brokenLog),
    seconds: Math.round((performance.now() - began) / 1000),
  }),
);
process.exit(sound === results.length ? 0 : 1);
