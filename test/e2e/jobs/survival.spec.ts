import { beforeAll, describe, expect, it } from '@jest/globals';
import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { flakyLink } from '../../support/flaky-link.js';
import { repository, writeFiles } from '../../support/folders.js';
import { connect, startServer } from '../../support/product.js';
import {
  appears,
  ended,
  isAlive,
  markedSleep,
  observe,
  pidIn,
  processesWith,
  run,
  supervisorOf,
  until,
} from './support.js';

let dir, server, link, runner, work;
const release = (file) => writeFiles(dir, { [file]: '' });
const start = async (command, args = {}) => (await work.ok('run_job', { command, ...args })).job_id;
const runsOf = (name) => readFileSync(join(dir, name), 'utf8').length;
const recorded = (job_id, name = 'result.json') =>
  JSON.parse(readFileSync(join(runner.data, 'runner/jobs/runs', job_id, name), 'utf8')).content;
const reconnected = () => eventually(() => work.ok('run_shell', { command: 'true' }));

beforeAll(async () => {
  dir = repository({ 'source.txt': 'one\n', '.gitignore': '*.go\n*.pid\n' });
  server = await startServer();
  link = await flakyLink(server.url);
  runner = await connect(link.url, dir);
  work = await server.caller.session(runner.project);
});

describe('while the runner is dead', () => {
  it('jobs go on, end and time out, and are called recovering until it is back', async () => {
    const ending = await start(
      `echo >> ending; echo $$ > ending.pid; echo before; ${until('ending.go')}; echo after; exit 3`,
    );
    const { job_id: reader } = await work.ok('run_process', { executable: 'cat', interactive: true });
    const input = { job_id: reader, input_id: 'one', data: 'one\n' };
    await work.ok('write_job_input', input);
    const pid = await pidIn(dir, 'ending.pid');
    // It starts last, so that its time runs out after the runner has died.
    const sleep = markedSleep();
    const slow = await start(`exec ${sleep}`, { timeout_secs: 3 });
    await eventually(() => recorded(slow, 'process.json'));

    await runner.kill();
    await eventually(async () =>
      expect(await observe(work, ending)).toMatchObject({ status: 'recovering', terminal: false }),
    );
    expect(await work.fails('run_shell', { command: 'true' })).toMatchObject({ execution_state: 'not_started' });
    release('ending.go');
    await eventually(() => expect(isAlive(pid)).toBe(false));
    expect((await eventually(() => recorded(slow, 'exit.json'))).cause).toBe('timed_out');
    expect(processesWith(sleep)).toEqual([]);
    await runner.start();

    expect(await ended(work, ending)).toMatchObject({ exit_code: 3, stdout_tail: 'before\nafter\n' });
    expect(runsOf('ending')).toBe(1);
    expect((await ended(work, slow)).status).toBe('timed_out');
    expect((await work.ok('write_job_input', input)).replayed).toBe(true);
    await work.ok('write_job_input', { job_id: reader, input_id: 'two', data: 'two\n', close: true });
    expect((await ended(work, reader)).stdout_tail).toBe('one\ntwo\n');
  });

  it('the supervisor leaves after its last job, and a check that ended unseen has no proof', async () => {
    const job_id = await start(`echo $$ > idle.pid; ${until('idle.go')}`, { purpose: 'validation' });
    const supervisor = supervisorOf(await pidIn(dir, 'idle.pid'));
    await runner.kill();
    release('idle.go');
    await eventually(() => expect(isAlive(supervisor)).toBe(false));
    await runner.start();
    expect((await ended(work, job_id)).exit_code).toBe(0);
    expect(recorded(job_id).sourceBefore).toMatch(/^[\da-f]{40,}$/);
    expect(recorded(job_id).sourceAfter).toBeUndefined();
  });
});

it('fingerprints the source on both sides of a check, and of no other command', async () => {
  const fingerprints = async (command, purpose) => {
    const { job_id } = await ended(work, await start(command, { purpose }));
    return [recorded(job_id).sourceBefore, recorded(job_id).sourceAfter];
  };
  const [before, after] = await fingerprints('echo two >> source.txt', 'validation');
  expect(after).not.toBe(before);
  expect(await fingerprints('true', 'validation')).toEqual([after, after]);
  expect(await fingerprints('true', 'build')).toEqual([undefined, undefined]);
});

it('calls a job lost when its supervisor is killed, ends it, keeps its log and runs the next', async () => {
  const job_id = await start('echo so far; sleep 600 & echo $! > orphan.pid; wait');
  const orphan = await pidIn(dir, 'orphan.pid');
  await eventually(async () => expect((await observe(work, job_id)).stdout_tail).toBe('so far\n'));
  process.kill(supervisorOf(orphan), 'SIGKILL');
  const lost = await ended(work, job_id);
  expect(lost).toMatchObject({ status: 'lost', stdout_tail: 'so far\n', note: expect.stringContaining('supervisor') });
  expect(lost.exit_code).toBeUndefined();
  expect(isAlive(orphan)).toBe(false);
  expect((await run(work, 'echo next')).stdout_tail).toBe('next\n');
});

describe('a call that is cut off', () => {
  const hurried = () => work.withHeaders({ 'x-webcodex-mcp-budget-secs': '6' });

  it('finds its job again when it is resent to a restarted server', async () => {
    const args = { command: `echo >> resent; ${until('resent.go')}; echo done`, idempotency_key: 'resent' };
    const cutOff = work.call('run_shell', args).catch(() => undefined);
    await appears(dir, 'resent');
    await server.kill();
    await cutOff;
    release('resent.go');
    await server.start();
    await reconnected();
    expect(await run(work, args)).toMatchObject({ exit_code: 0, stdout_tail: 'done\n' });
    expect(runsOf('resent')).toBe(1);
  });

  it('names the job when the runner ran it and its answer was lost', async () => {
    link.drop({ toServer: true });
    const unknown = await hurried().fails('run_shell', { command: 'echo >> unheard; exit 6' });
    expect(unknown).toMatchObject({ execution_state: 'outcome_unknown', state_changed: null });
    link.cut();
    expect((await ended(work, unknown.job_id)).exit_code).toBe(6);
    expect(runsOf('unheard')).toBe(1);
  });

  it('is cancelled when it never reached the runner, and runs when it is resent', async () => {
    const args = { command: 'echo >> undelivered', idempotency_key: 'undelivered' };
    link.drop();
    const { job_id } = await hurried().fails('run_job', args);
    link.cut();
    expect((await ended(work, job_id)).status).toBe('cancelled');
    expect(existsSync(join(dir, 'undelivered'))).toBe(false);
    expect((await work.ok('run_job', args)).job_id).toBe(job_id);
    expect((await ended(work, job_id)).status).toBe('completed');
    expect(runsOf('undelivered')).toBe(1);
  });
});

it('calls a job lost when the runner comes back without its data', async () => {
  const job_id = await start('echo $$ > wiped.pid; exec sleep 600');
  const pid = await pidIn(dir, 'wiped.pid');
  await runner.kill();
  for (const name of readdirSync(runner.data)) rmSync(join(runner.data, name), { recursive: true });
  await runner.start();
  expect((await ended(work, job_id)).status).toBe('lost');
  await eventually(() => expect(isAlive(pid)).toBe(false));
});
