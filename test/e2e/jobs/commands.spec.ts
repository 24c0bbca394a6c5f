import { beforeAll, describe, expect, it } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { commitAll, folder, repository, writeFiles } from '../../support/folders.js';
import { share } from '../../support/product.js';
import {
  appears,
  ended,
  isAlive,
  markedSleep,
  observe,
  pidIn,
  processesWith,
  run,
  sequence,
  supervisorOf,
  until,
  wholeLog,
} from './support.js';

const SERVICE_TOKEN = 'tok-3f9a1c77e2b04d58';
let dir, site, work;

beforeAll(async () => {
  dir = repository({
    'sub/a.txt': 'a\n',
    'calc.py': 'two = 2\n',
    'node_modules/answer/index.js': 'module.exports = 42;\n',
    '.gitignore': 'node_modules\n',
  });
  const stubs = folder({
    yarn: '#!/bin/sh\necho chosen\n',
    ls: '#!/bin/sh\necho chosen\n',
    pwsh: '#!/bin/sh\ncat "$4"',
  });
  for (const name of readdirSync(stubs)) chmodSync(join(stubs, name), 0o755);
  const env = {
    PATH: `${stubs}:${process.env.PATH}`,
    HOME: folder(),
    PAGER: 'sleep 600',
    GIT_EDITOR: 'sleep 600 #',
    FARHAND_PRIVATE: 'own-setting',
    WEBCODEX_GOPLS: 'own-setting',
    SERVICE_TOKEN,
    DATABASE_URL: 'postgres://app:pw-8c1d2e77@localhost/app',
  };
  // Longer than a socket's path may be.
  site = await share(dir, { env, data: join(folder(), 'deep'.repeat(30)) });
  work = await site.session();
});

it("names a script's file briefly in its trace", async () => {
  const { stderr_tail } = await work.fails('run_script', { language: 'python', script: 'assert False' });
  expect(stderr_tail).toContain('File "script.py", line 1');
});

describe('a command', () => {
  it('returns its exit code and output, and nothing else', async () => {
    const { output } = await work.call('run_shell', { command: 'printf "a\\r\\né"; echo warned > /dev/stderr' });
    expect(output).toEqual({
      exit_code: 0,
      stdout_tail: 'a\r\né',
      stderr_tail: 'warned\n',
    });
  });

  it('fails with its own exit code, or that of its signal', async () => {
    expect(await work.fails('run_shell', { command: 'echo no >&2; exit 7' })).toMatchObject({
      error_kind: 'command_exit_nonzero',
      failure_kind: 'command_exit_nonzero',
      exit_code: 7,
      stderr_tail: 'no\n',
    });
    expect(await run(work, 'kill -KILL $$')).toMatchObject({ exit_code: 137, signal: 'SIGKILL' });
  });

  it('takes arguments and stdin literally', async () => {
    const args = ['%s|', '$HOME', 'a b', '; exit 1', '*', ''];
    expect((await run(work, { executable: 'printf', args }, 'run_process')).stdout_tail).toBe('$HOME|a b|; exit 1|*||');
    const piped = await run(work, { executable: 'cat', args: ['/dev/stdin'], stdin: 'né\r\n' }, 'run_process');
    expect(piped.stdout_tail).toBe('né\r\n');
  });

  it('says so when the program cannot be started', async () => {
    const missing = await work.fails('run_process', { executable: 'no-such-program' });
    expect(missing).toMatchObject({
      failure_kind: 'spawn_failed',
      execution_state: 'not_started',
      state_changed: false,
    });
    expect(missing.error).toContain('no-such-program was not found');
    expect((await work.fails('run_process', { executable: './calc.py' })).error).toContain('is not executable');
  });

  it('runs in a folder of the project, and a refused one leaves no job', async () => {
    const fresh = await site.session();
    expect((await run(work, { command: 'pwd', cwd: 'sub' })).stdout_tail).toBe(`${dir}/sub\n`);
    const refusals = {
      '..': 'invalid_path',
      [folder()]: 'invalid_path',
      gone: 'not_found',
      'calc.py': 'not_directory',
    };
    for (const [cwd, error_kind] of Object.entries(refusals)) {
      expect(await fresh.fails('run_shell', { command: 'true', cwd })).toMatchObject({
        error_kind,
        state_changed: false,
      });
    }
    expect((await fresh.fails('run_shell', { command: 'a\0b' })).error).toContain('NUL');
    expect(await fresh.ok('list_jobs')).toEqual({ jobs: [] });
  });

  it('runs once under one idempotency key', async () => {
    const args = { command: 'echo x >> once', idempotency_key: 'once' };
    const answers = await Promise.all([work.ok('run_shell', args), work.ok('run_shell', args)]);
    expect(answers.filter(({ replayed }) => replayed)).toHaveLength(1);
    expect(readFileSync(join(dir, 'once'), 'utf8')).toBe('x\n');
  });

  it('returns when it ends, though a background process holds its output', async () => {
    const result = await run(work, `(${until('background.go')}; touch background.done) & echo done`);
    expect(result).toMatchObject({ exit_code: 0, stdout_tail: 'done\n', note: expect.stringContaining('background') });
    writeFiles(dir, { 'background.go': '' });
    await appears(dir, 'background.done');
  });
});

describe('a script', () => {
  it.each([
    ['sh', '\ufeffecho "$1"\r\necho 2\r\n', 'one two\n2\n'],
    ['bash', 'words=($1); echo "${words[1]}"', 'two\n'],
    ['python', 'import sys, calc\nprint(sys.argv[1], calc.two)', 'one two 2\n'],
    ['javascript', 'console.log(process.argv[2], require("answer"))', 'one two 42\n'],
    ['javascript', 'import n from "answer"; console.log(await Promise.resolve(n))', '42\n'],
    ['typescript', 'enum E { A = 3 }\nconst n: number = E.A; console.log(n)', '3\n'],
    // The stub in place of pwsh prints the file that it is given.
    ['powershell', 'Write-Output 1', 'Write-Output 1'],
  ])('runs as %s', async (language, script, stdout_tail) => {
    const result = await run(work, { language, script, args: ['one two'] }, 'run_script');
    expect(result).toMatchObject({ exit_code: 0, stdout_tail });
  });

  it('is refused with the place of a TypeScript syntax error', async () => {
    const { error } = await work.fails('run_script', { language: 'typescript', script: '\nconst = ;' });
    expect(error).toContain('(2:7)');
  });
});

describe('with nobody at the keyboard', () => {
  it('uses no pager', async () => {
    writeFiles(dir, { 'long.txt': sequence(300) });
    commitAll(dir);
    expect(await run(work, 'git --paginate log -p -1 -- long.txt')).toMatchObject({
      exit_code: 0,
      stdout_tail: expect.stringContaining('+300'),
    });
  });

  it('has stdin at its end, no terminal, and editors and prompts that fail', async () => {
    expect(await run(work, 'cat')).toMatchObject({ exit_code: 0 });
    expect((await run(work, 'read line < /dev/tty')).exit_code).toBe(1);
    const amend = await run(work, 'git -c user.name=T -c user.email=t@example.invalid commit --amend');
    expect(amend).toMatchObject({ exit_code: 1, stderr_tail: expect.stringContaining('editor') });
    const prompt = await run(
      work,
      'printf "protocol=https\\nhost=example.invalid\\n" | git -c credential.helper= credential fill',
    );
    expect(prompt.stderr_tail).toContain('terminal prompts disabled');
  });
});

describe('the environment', () => {
  it("keeps the user's PATH in front, in a login shell too", async () => {
    expect((await run(work, 'ls')).stdout_tail).toBe('chosen\n');
    expect((await run(work, { command: 'ls', login: true })).stdout_tail).toMatch(/chosen\n$/);
    expect((await run(work, { executable: 'yarn' }, 'run_process')).stdout_tail).toBe('chosen\n');
  });

  it("holds none of Farhand's settings, nor does the supervisor's", async () => {
    await work.ok('run_job', { command: `env > env.txt; echo $$ > env.pid; ${until('env.go')}` });
    const pid = supervisorOf(await pidIn(dir, 'env.pid'));
    writeFiles(dir, { 'env.go': '' });
    expect(readFileSync(join(dir, 'env.txt'), 'utf8')).toContain('DATABASE_URL=');
    expect(readFileSync(join(dir, 'env.txt'), 'utf8')).not.toMatch(/^(FARHAND|WEBCODEX)_/m);
    const supervisor = execFileSync('ps', ['eww', '-p', String(pid)], { encoding: 'utf8' });
    expect(supervisor).toMatch(/supervisor\/main\.js PATH=/);
    expect(supervisor).not.toMatch(/own-setting|SERVICE_TOKEN/);
  });

  it('has its secrets masked before they reach the disk, even when printed in pieces', async () => {
    writeFiles(dir, { 'own.txt': site.token, 'copy.txt': SERVICE_TOKEN });
    const pieces = 'head -c 9 copy.txt; sleep 0.2; tail -c +10 copy.txt; echo';
    const { stdout_tail } = await run(work, `${pieces}; echo $DATABASE_URL; cat own.txt`);
    expect(stdout_tail).toBe('[redacted]\npostgres://app:[redacted]@localhost/app\n[redacted]');
    const logs = readdirSync(site.data, { recursive: true }).filter((path) => /logs\/stdout/.test(path));
    expect(logs.length).toBeGreaterThan(0);
    for (const path of logs) expect(readFileSync(join(site.data, path), 'utf8')).not.toContain(SERVICE_TOKEN);
  });
});

describe('ending a command', () => {
  it('times out the whole pipeline, and returns what it had printed', async () => {
    const sleep = markedSleep();
    const command = `echo early; sh -c ': > piped; exec ${sleep}' | cat`;
    let item;
    // A busy machine may use up the time before the pipeline has begun.
    for (const timeout_secs of [1, 4, 16]) {
      item = await ended(work, (await work.ok('run_job', { command, timeout_secs })).job_id);
      if (existsSync(join(dir, 'piped'))) break;
    }
    expect(item).toMatchObject({ status: 'timed_out', exit_code: 143, stdout_tail: 'early\n' });
    expect([existsSync(join(dir, 'piped')), processesWith(sleep)]).toEqual([true, []]);
    expect(await work.fails('run_shell', { command: 'sleep 600', timeout_secs: 1 })).toMatchObject({
      failure_kind: 'timeout',
      execution_state: 'timed_out',
    });
  });

  it('stops with TERM, then kills what ignores it or has left the session', async () => {
    const stubborn = `python3 -c "import os, signal, time; os.setsid(); signal.signal(15, signal.SIG_IGN); print(os.getpid(), file=open('stubborn.pid', 'w'), flush=True); time.sleep(600)"`;
    const { job_id } = await work.ok('run_job', { command: `trap 'echo tidied; exit 9' TERM; ${stubborn} & wait` });
    const pid = await pidIn(dir, 'stubborn.pid');
    expect((await work.fails('stop_job', { job_id })).error_kind).toBe('confirmation_required');
    expect((await observe(work, job_id)).status).toBe('running');
    await work.ok('stop_job', { job_id, confirm: true });
    expect(await ended(work, job_id)).toMatchObject({ status: 'stopped', exit_code: 9, stdout_tail: 'tidied\n' });
    expect(isAlive(pid)).toBe(false);
    expect(await work.ok('stop_job', { job_id, confirm: true })).toEqual({ status: 'stopped', exit_code: 9 });
  });
});

describe('long output', () => {
  it('is folded, keeps an error from the middle, and is whole in the log', async () => {
    const result = await run(work, "seq -f 'row %g' 100000; echo 'src/é.c:3: error: no'; seq -f 'row %g' 100000");
    expect(result.stdout_truncated).toBe(true);
    expect(result.stdout_tail).toMatch(/^row 1\nrow 2\n.*\nsrc\/é.c:3: error: no\n.*row 100000$/s);
    expect(result.stdout_tail.length).toBeLessThan(400);
    const { job_id } = result;
    expect(await work.ok('read_job_log', { job_id, start_line: 100001, limit: 2 })).toMatchObject({
      text: 'src/é.c:3: error: no\nrow 1\n',
      total_lines: 200001,
      continuation: { arguments: { start_line: 100003 } },
    });
    expect(await wholeLog(work, { job_id, pattern: '^row 9999[89]$', limit: 3 })).toBe(
      '99998:row 99998\n99999:row 99999\n199999:row 99998\n200000:row 99999\n',
    );
  });

  it('loses colour codes and progress redraws before it is cut', async () => {
    const colours = await run(work, "for i in $(seq 5000); do printf '\\e[31mE\\e[0m\\n'; done");
    expect(colours.stdout_tail).toBe('E\nE\n[… lines 3-4998 omitted]\nE\nE');
    const progress = await run(work, "for i in $(seq 5000); do printf '\\r%d of 5000' $i; done; printf '\\nbuilt\\n'");
    expect(progress.stdout_tail).toBe('5000 of 5000\nbuilt');
  });

  it('stays within the size of a result when both streams are noise', async () => {
    const { job_id } = await work.ok('run_job', { command: 'head -c 300000 /dev/urandom | tee /dev/stderr' });
    const item = await ended(work, job_id);
    expect(item).toMatchObject({ stdout_truncated: true, stderr_truncated: true });
    expect(Buffer.byteLength(JSON.stringify(item))).toBeLessThan(24 * 1024);
  });

  it('can be paged through one very long line', async () => {
    const line = 'né😀"'.repeat(12_000);
    writeFiles(dir, { 'line.txt': `${line}\nend` });
    expect(await wholeLog(work, { job_id: (await run(work, 'cat line.txt')).job_id })).toBe(`${line}\nend`);
  });

  it('answers a pattern that would backtrack for ever, and explains a bad one', async () => {
    const { job_id } = await run(work, `for i in $(seq 500); do echo ${'a'.repeat(60)}b; done`);
    expect((await work.ok('read_job_log', { job_id, pattern: '^(a+)+$' })).text).toBe('');
    expect((await work.fails('read_job_log', { job_id, pattern: '(a' })).error).toContain('unclosed group');
  });
});

it('lets the supervisor end its jobs and go when the data folder is deleted', async () => {
  await work.ok('run_job', { command: 'echo $$ > last.pid; exec sleep 600' });
  const last = await pidIn(dir, 'last.pid');
  const pids = [supervisorOf(last), last];
  await site.stop();
  expect(pids.map(isAlive)).toEqual([true, true]);
  rmSync(site.data, { recursive: true });
  await eventually(() => expect(pids.map(isAlive)).toEqual([false, false]));
  expect(existsSync(site.data)).toBe(false);
});
