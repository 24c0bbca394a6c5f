import { beforeAll, describe, expect, it } from '@jest/globals';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { folder, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';
import { ended, observe, run, until } from './support.js';

const MB = 1024 * 1024;
let server;

beforeAll(async () => {
  server = await startServer();
});

async function runnerWith(client_id, settings) {
  const dir = folder();
  const runner = await startRunner(server.url, { app: dir }, { client_id, ...settings });
  return { dir, runner, work: server.caller.with({ project: runner.projects[0] }) };
}

it('refuses all four run tools, and committing and restoring, when free-form commands are off', async () => {
  const { dir, work } = await runnerWith('strict', { policy: { allow_raw_shell: false } });
  const calls = {
    run_shell: { command: 'touch ran' },
    run_job: { command: 'touch ran' },
    run_script: { language: 'sh', script: 'touch ran' },
    run_process: { executable: 'touch', args: ['ran'] },
    commit_git_paths: { paths: ['a'], message: 'a', expected_head: 'a'.repeat(40) },
    restore_git_paths: { paths: ['a'] },
  };
  for (const [tool, args] of Object.entries(calls)) {
    expect(await work.fails(tool, args)).toMatchObject({
      error_kind: 'permission_denied',
      execution_state: 'not_started',
    });
  }
  expect(readdirSync(dir)).toEqual([]);
});

it('queues what exceeds the limit, in order and across a restart', async () => {
  const { dir, runner, work } = await runnerWith('narrow', { max_concurrent_jobs: 1 });
  const start = (command) => work.ok('run_job', { command });
  await start(`${until('go')}; echo first >> order`);
  const [second, dropped] = [await start('echo second >> order'), await start('echo dropped >> order')];
  const third = await work.ok('run_process', { executable: 'tee', args: ['-a', 'order'], interactive: true });
  expect([second.status, third.status]).toEqual(['queued', 'queued']);
  const input = { job_id: third.job_id, input_id: '1', data: 'third\n', close: true };
  expect(await work.ok('write_job_input', input)).toEqual({ state: 'pending' });
  expect(await work.ok('stop_job', { job_id: dropped.job_id, confirm: true })).toEqual({ status: 'cancelled' });

  await runner.kill();
  await runner.start();
  expect((await observe(work, second.job_id)).status).toBe('queued');
  writeFiles(dir, { go: '' });
  await ended(work, third.job_id);
  expect(readFileSync(join(dir, 'order'), 'utf8')).toBe('first\nsecond\nthird\n');
});

it('holds no command behind a background job, and nothing behind a dev server', async () => {
  const { dir, work } = await runnerWith('lanes', { max_concurrent_jobs: 1 });
  const listens = `${until('go')}; python3 -m http.server 0 --bind 127.0.0.1`;
  const first = await work.ok('run_job', { command: listens });
  const second = await work.ok('run_job', { command: 'true' });
  expect(second).toMatchObject({ status: 'queued', note: expect.stringContaining('1 running background jobs') });
  expect((await run(work, { command: 'true' })).exit_code).toBe(0);
  writeFiles(dir, { go: '' });
  expect((await ended(work, second.job_id)).note).toBeUndefined();
  expect((await work.ok('stop_job', { job_id: first.job_id, confirm: true })).status).toMatch(/^stop/);
});

describe('caps and profiles', () => {
  let dir, work;
  beforeAll(async () => {
    const init_script = 'export FROM_INIT="$TOOLCHAIN set up"\n[ ! -e broken ]';
    ({ dir, work } = await runnerWith('capped', {
      policy: { max_timeout_secs: 3, max_output_bytes: 1024, allow_cwd_anywhere: true },
      shell: { default_profile: 'dev', profiles: { dev: { program: 'sh', env: { TOOLCHAIN: 'v2' }, init_script } } },
    }));
  });

  it('lowers the timeout and the size of the output', async () => {
    const { job_id } = await work.ok('run_job', { command: 'seq 1000; sleep 600', timeout_secs: 600 });
    const { status, stdout_tail } = await ended(work, job_id);
    expect([status, stdout_tail]).toEqual(['timed_out', '1\n2\n[… lines 3-998 omitted]\n999\n1000']);
  });

  it('may allow a working folder outside the project', async () => {
    expect((await run(work, { command: 'pwd', cwd: '/usr' })).stdout_tail).toBe('/usr\n');
  });

  it('prepares shell lines and programs alike, and runs neither if that fails', async () => {
    expect((await run(work, 'echo $0 $FROM_INIT')).stdout_tail).toBe('sh v2 set up\n');
    expect((await run(work, { executable: 'printenv', args: ['FROM_INIT'] }, 'run_process')).stdout_tail).toBe(
      'v2 set up\n',
    );
    writeFiles(dir, { broken: '' });
    expect(await run(work, 'touch ran')).toMatchObject({
      exit_code: 125,
      stderr_tail: expect.stringContaining('init_script'),
    });
    expect(existsSync(join(dir, 'ran'))).toBe(false);
  });
});

describe('log quotas', () => {
  let runner, work;
  beforeAll(async () => {
    ({ runner, work } = await runnerWith('thrifty', { job_logs: { max_job_mb: 1, max_total_mb: 1 } }));
  });

  it('keeps the head and the tail of a flood, and counts the rest', async () => {
    const result = await run(work, `printf start; head -c ${40 * MB} /dev/zero | tr '\\0' x; printf finish`);
    expect(result.stdout_tail).toMatch(/^startx+\[…\]x+finish$/);
    const logs = join(runner.data, 'runner/jobs/runs', result.job_id, 'logs');
    const kept = readdirSync(logs).reduce((sum, name) => sum + readFileSync(join(logs, name)).length, 0);
    expect(kept).toBeLessThan(4 * MB);
    expect(kept + result.dropped_bytes).toBe(40 * MB + 'startfinish'.length);
  });

  it('keeps line numbers true after the gap', async () => {
    const { job_id } = await run(work, 'seq 2000000');
    expect((await work.ok('read_job_log', { job_id, start_line: 1999999 })).text).toBe('1999999\n2000000\n');
    expect((await work.ok('read_job_log', { job_id, pattern: '^(7|1000000|1999990)$' })).text).toBe(
      '7:7\n1999990:1999990\n',
    );
  });

  it("deletes the oldest logs beyond the total, and keeps those jobs' exit codes", async () => {
    const old = await run(work, 'seq 200000; exit 5');
    const recent = await run(work, 'seq 200000');
    await eventually(async () => {
      expect((await work.fails('read_job_log', { job_id: old.job_id })).error_kind).toBe('job_log_expired');
    });
    expect(await observe(work, old.job_id)).toMatchObject({ exit_code: 5, note: expect.stringContaining('quota') });
    expect((await work.ok('read_job_log', { job_id: recent.job_id, limit: 1 })).text).toBe('1\n');
  });
});

it('deletes finished jobs past their retention, and no running one', async () => {
  const { dir, runner, work } = await runnerWith('forgetful', { job_logs: { retention_days: 1e-9 } });
  const { job_id } = await work.ok('run_job', { command: `echo kept; ${until('go')}` });
  await run(work, 'true');
  await runner.stop();
  await runner.start();
  await eventually(() => expect(readdirSync(join(runner.data, 'runner/jobs/runs'))).toEqual([job_id]));
  writeFiles(dir, { go: '' });
  expect((await ended(work, job_id)).stdout_tail).toBe('kept\n');
});
