import { beforeAll, describe, expect, it } from '@jest/globals';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { folder, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';
import { ended, observe, until } from './support.js';

let dir, server, runner, work;
const release = (file) => writeFiles(dir, { [file]: '' });
const start = async (command, args = {}) => (await work.ok('run_job', { command, ...args })).job_id;
/** Waits end after a second. */
const hurried = () => work.withHeaders({ 'x-webcodex-mcp-budget-secs': '6' });

beforeAll(async () => {
  dir = folder();
  server = await startServer();
  runner = await startRunner(server.url, { app: dir, other: folder() });
  work = await server.caller.session(runner.projects[0]);
});

describe('observe_jobs', () => {
  it('carries on a command that outlives the grace period', async () => {
    const pending = await hurried().ok('run_shell', { command: `echo one; ${until('grace')}; echo two; exit 3` });
    expect(pending.execution_state).toBe('pending');
    const waiting = server.caller.ok(pending.continuation.tool, pending.continuation.arguments);
    release('grace');
    expect((await waiting).items).toMatchObject([
      { job_id: pending.job_id, status: 'failed', terminal: true, exit_code: 3, stdout_tail: 'one\ntwo\n' },
    ]);
  });

  it('gives only new output for a token or a ref, and wakes for it', async () => {
    const job_id = await start(`echo one; ${until('two')}; echo two; ${until('three')}; echo three >&2`);
    const first = await eventually(async () => {
      const item = await observe(work, job_id, { wait_secs: 100 });
      expect(item.stdout_tail).toBe('one\n');
      return item;
    });
    const since = { items: [{ job_id, after_observation_token: first.observation_token }], wait_secs: 100 };
    const [quiet] = (await hurried().ok('observe_jobs', since)).items;
    expect(quiet).toEqual({ ...first, stdout_tail: undefined });

    const waiting = work.ok('observe_jobs', since);
    release('two');
    const [second] = (await waiting).items;
    expect(second).toMatchObject({ terminal: false, stdout_tail: 'two\n' });
    release('three');
    const items = [{ observation_ref: second.observation_ref }];
    const [last] = (await work.ok('observe_jobs', { items, wait_secs: 100, wake_on: 'all_terminal' })).items;
    expect([last.terminal, last.stdout_tail, last.stderr_tail]).toEqual([true, undefined, 'three\n']);
  });

  it('sleeps through a progress redraw when asked for a meaningful change', async () => {
    const job_id = await start(`${until('draw')}; printf '50%%\\r'; sleep 0.6; echo linked; ${until('linked')}`);
    const items = [{ job_id, after_observation_token: (await observe(work, job_id)).observation_token }];
    await eventually(async () => expect((await observe(work, job_id)).status).toBe('running'));
    const waiting = work.ok('observe_jobs', { items, wait_secs: 100, wake_on: 'meaningful_change' });
    release('draw');
    expect((await waiting).items[0].stdout_tail).toBe('50%\rlinked\n');
    release('linked');
  });

  it('gives the last lines, and only a few of a check that passed', async () => {
    const job_id = await start('seq 100', { purpose: 'validation' });
    expect((await ended(work, job_id)).stdout_tail).toBe('93\n94\n95\n96\n97\n98\n99\n100\n');
    expect(await observe(work, job_id, { tail_lines: 2 })).toMatchObject({
      stdout_tail: '99\n100\n',
      stdout_truncated: true,
    });
    expect((await observe(work, job_id, { summary_only: false })).stdout_tail).toMatch(/^1\n2\n3\n/);
  });

  it('fails items one by one', async () => {
    const job_id = await start('true');
    const items = [{ job_id: 'wc_job_none' }, { job_id }, { job_id, after_observation_token: 'other' }];
    expect((await work.ok('observe_jobs', { items })).items).toMatchObject([
      { index: 0, reason_code: 'job_not_found' },
      { job_id },
      { index: 2, reason_code: 'invalid_arguments' },
    ]);
  });
});

describe('waiting', () => {
  it('is for any job or for all, and brings the exit code and a short tail', async () => {
    const job_ids = [await start('seq 50; exit 2'), await start(until('slow'))];
    expect(await work.ok('wait_for_job_readiness', { job_ids, mode: 'any', wait_secs: 45 })).toMatchObject({
      wait_state: 'ready',
      ready: [
        { job_id: job_ids[0], outcome: 'failed', exit_code: 2, stdout_tail: expect.stringMatching(/^41\n.*50\n$/s) },
      ],
      pending_job_ids: [job_ids[1]],
    });
    const all = { job_ids, mode: 'all', wait_secs: 45 };
    expect((await hurried().ok('wait_for_job_readiness', all)).wait_state).toBe('deadline');
    const waiting = work.ok('wait_for_job_readiness', all);
    release('slow');
    expect(await waiting).toMatchObject({ wait_state: 'ready', pending_job_ids: [] });
    const wrong = await work.fails('wait_for_job_readiness', { ...all, job_ids: [job_ids[0], 'wc_job_none'] });
    expect(wrong.error_kind).toBe('job_not_found');
  });

  it("tells a job's session once that it has ended, after a restart too", async () => {
    const job_id = await start(`${until('wake')}; exit 4`);
    const { wait_id } = await server.caller.ok('wait_for_job_terminal', { job_id, idempotency_key: 'wake' });
    expect((await work.ok('list_jobs')).finished_jobs).toBeUndefined();
    await server.kill();
    release('wake');
    await server.start();
    await ended(server.caller, job_id);
    expect((await server.caller.ok('list_jobs')).finished_jobs).toBeUndefined();
    expect((await work.ok('list_jobs')).finished_jobs).toEqual([{ wait_id, job_id, status: 'failed', exit_code: 4 }]);
    expect((await work.ok('list_jobs')).finished_jobs).toBeUndefined();
  });
});

describe('write_job_input', () => {
  it('writes each input once and in order', async () => {
    const { job_id, ...pending } = await work.ok('run_process', { executable: 'cat', interactive: true });
    expect(pending).toMatchObject({ execution_state: 'pending', interactive: true });
    const first = { job_id, input_id: 'first', data: 'né\n' };
    expect(await work.ok('write_job_input', first)).toEqual({ state: expect.stringMatching(/written|pending/) });
    expect((await work.ok('job_write_input', first)).replayed).toBe(true);
    expect((await work.fails('write_job_input', { ...first, data: 'x' })).error_kind).toBe('job_input_conflict');
    const last = { job_id, input_id: 'last', data: 'end', close: true };
    await work.ok('write_job_input', last);
    expect(await ended(work, job_id)).toMatchObject({ exit_code: 0, stdout_tail: 'né\nend' });
    expect(await work.ok('write_job_input', last)).toEqual({ state: 'closed', replayed: true });
    expect((await work.fails('write_job_input', { job_id, input_id: 'late' })).error_kind).toBe('job_input_closed');
  });

  it('is refused by a job that is not interactive', async () => {
    const job_id = await start(until('deaf'));
    expect((await work.fails('write_job_input', { job_id, input_id: '1' })).error).toContain('not interactive');
    release('deaf');
  });
});

describe('seeing jobs', () => {
  it('lists them newest first by session and status, with secrets left out of the command', async () => {
    const fresh = await server.caller.session(runner.projects[0]);
    for (const command of ['true', 'password=hunter2-x;\n exit 1']) {
      await ended(fresh, (await fresh.ok('run_job', { command })).job_id);
    }
    expect((await fresh.ok('list_jobs')).jobs).toMatchObject([
      { status: 'failed', exit_code: 1, command: 'password=[redacted] exit 1' },
      { status: 'completed', exit_code: 0, command: 'true' },
    ]);
    expect((await fresh.ok('list_jobs', { status: 'completed' })).jobs).toHaveLength(1);
    expect(await server.caller.ok('list_jobs', { limit: 1 })).toMatchObject({
      jobs: [{ project: runner.projects[0], exit_code: 1 }],
      truncated: true,
    });
  });

  it('hides them from other owners, and holds them to their project', async () => {
    const job_id = await start('echo private');
    const stranger = new Caller(server.url, 'the-key-of-another-group-of-callers');
    expect(await stranger.ok('list_jobs')).toEqual({ jobs: [] });
    expect((await observe(stranger, job_id)).reason_code).toBe('job_not_found');
    const calls = {
      read_job_log: {},
      stop_job: { confirm: true },
      write_job_input: { input_id: '1' },
      wait_for_job_terminal: {},
    };
    for (const [tool, args] of Object.entries(calls)) {
      expect((await stranger.fails(tool, { job_id, ...args })).error_kind).toBe('job_not_found');
    }
    const mismatch = await server.caller.fails('stop_job', { job_id, confirm: true, project: runner.projects[1] });
    expect(mismatch.error_kind).toBe('job_project_mismatch');
  });
});
