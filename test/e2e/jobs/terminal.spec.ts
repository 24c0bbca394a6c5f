import { beforeAll, expect, test } from '@jest/globals';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { connect, startServer } from '../../support/product.js';
import { ended, isAlive, observe, pidIn, run, sequence, wholeLog } from './support.js';

const SECRET = 'made-up-Zq81xv07Lp3Kd92m';
const MENU = `process.stdin.setRawMode(true);
let at = 0;
const draw = () => process.stdout.write(['tea', 'coffee'].map((name, n) => (n === at ? '> ' : '  ') + name).join('\\n'));
draw();
process.stdin.on('data', (key) => {
  if (String(key) === '\\r') process.exit(10 + at);
  at = 1;
  process.stdout.write('\\x1b[A\\r');
  draw();
});`;

let dir, runner, work;
const inTerminal = (command: string) => run(work, { command, tty: true });
const start = async (command: string) => (await work.ok('run_job', { command, tty: true })).job_id;
const shown = (job_id: string, text: string) =>
  eventually(async () => expect((await observe(work, job_id)).stdout_tail).toContain(text));

beforeAll(async () => {
  dir = repository({ 'menu.js': MENU, '.gitignore': '.env\n*.pid\n' });
  writeFiles(dir, { '.env': `API_TOKEN=${SECRET}\n` });
  const server = await startServer();
  runner = await connect(server.url, dir);
  work = await server.caller.session(runner.project);
});

test('a command that wants a terminal is told how to get one, and then has it', async () => {
  expect((await run(work, 'stty size')).hint).toContain('tty=true');
  expect(await inTerminal('stty size; tty >/dev/tty; echo $TERM >&2; exit 3')).toMatchObject({
    exit_code: 3,
    stdout_tail: expect.stringMatching(/^40 120\n\/dev\/\S+\nxterm-256color\n$/),
  });
  const missing = await work.fails('run_process', { executable: 'no-such-program', tty: true });
  expect(missing).toMatchObject({ failure_kind: 'spawn_failed' });
});

test('a menu is shown, moved through and answered', async () => {
  const { job_id, note, continuation } = await work.ok('run_shell', { command: 'node menu.js', tty: true });
  expect([note, continuation]).toEqual([expect.stringContaining('write_job_input'), undefined]);
  await shown(job_id, '> tea\n  coff');
  expect(await work.ok('write_job_input', { job_id, input_id: 'down', data: '\x1b[B' })).toMatchObject({
    status: 'running',
  });
  await shown(job_id, '[screen redrawn]\n  tea\n> coff');
  await work.ok('write_job_input', { job_id, input_id: 'enter', data: '\r\n' });
  expect((await ended(work, job_id)).exit_code).toBe(11);
});

test('it is confined, and a secret is masked though it is wrapped or drawn out of order', async () => {
  const outside = folder();
  const [head, tail] = [SECRET.slice(0, 10), SECRET.slice(10)];
  writeFiles(dir, { 'art.txt': `${'-'.repeat(110)} ${SECRET}\n\x1b[11G${tail}\r${head}\n` });
  const { stdout_tail } = await inTerminal(`cat art.txt .env; touch ${outside}/made`);
  expect(stdout_tail).toMatch(/^-{110} (\[\S+\])\n\1\n.*\nAPI_TOKEN=standin/);
  expect([stdout_tail.includes(head), stdout_tail.includes(tail)]).toEqual([false, false]);
  expect(existsSync(join(outside, 'made'))).toBe(false);
});

test('nothing is lost of a flood, in or out', async () => {
  const job_id = await start('stty -echo; echo ready; cat; seq 20000');
  await shown(job_id, 'ready');
  await work.ok('write_job_input', { job_id, input_id: 'all', data: sequence(10_000), close: true });
  expect((await ended(work, job_id)).exit_code).toBe(0);
  expect(await wholeLog(work, { job_id })).toBe(`ready\n${sequence(10_000)}${sequence(20_000)}`);
});

test('Ctrl-C interrupts it, and stopping it ends all that it started', async () => {
  const interrupted = await start('echo ready; exec sleep 600');
  await shown(interrupted, 'ready');
  await work.ok('write_job_input', { job_id: interrupted, input_id: 'c', data: '\x03' });
  expect(await ended(work, interrupted)).toMatchObject({ exit_code: 130, signal: 'SIGINT' });

  const job_id = await start('trap "echo bye; exit" TERM; nohup sleep 600 >/dev/null 2>&1 & echo $! > a.pid; wait');
  const pid = await pidIn(dir, 'a.pid');
  await work.ok('stop_job', { job_id, confirm: true });
  expect(await ended(work, job_id)).toMatchObject({ status: 'stopped', stdout_tail: expect.stringContaining('bye') });
  expect(isAlive(pid)).toBe(false);
});

test('a prompt outlives its runner, and a password is not echoed', async () => {
  const job_id = await start('read -p "Name? " name; read -s -p "Word? " word; echo; echo $name ${#word}; exit 4');
  await shown(job_id, 'Name?');
  await runner.kill();
  await runner.start();
  await eventually(() => work.ok('write_job_input', { job_id, input_id: 'name', data: 'Zoé\n' }));
  await shown(job_id, 'Word?');
  await work.ok('write_job_input', { job_id, input_id: 'word', data: 'sesame\n' });
  expect(await ended(work, job_id)).toMatchObject({ exit_code: 4, stdout_tail: 'Name? Zoé\nWord?\nZoé 6\n' });
});
