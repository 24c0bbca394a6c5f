import { beforeAll, expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { repository } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';
import { ended, run, until } from '../jobs/support.js';
import { describeOnLinux } from './support.js';

const BLOCKED = 'touch /usr/made-up';
const NOTE = '/usr is read-only in the sandbox.';

const told = (more = {}) => ({
  sandbox_note: NOTE,
  suggested_call: {
    tool: 'request_access',
    arguments: { job_id: expect.stringMatching(/^wc_job_/), write: ['/usr'], ...more },
    follow_up_kind: 'fallback_recovery',
  },
});

describeOnLinux('what stood in the way', () => {
  let server, runner, dir;

  beforeAll(async () => {
    server = await startServer();
    dir = repository({ 'package.json': JSON.stringify({ scripts: { test: BLOCKED } }), '.gitignore': 'go\n' });
    const projects = [{ id: 'shop', path: dir, worktree_setup: BLOCKED }];
    runner = await startRunner(server.url, { shop: dir }, { projects, policy: { allow_asking: true } });
  });

  test('a command, a check and a set-up each say it, and give the call that asks', async () => {
    const session = await server.caller.session('shop');
    const named = { session_id: session.opened.session_ref };
    for (const command of [BLOCKED, `${BLOCKED} 2>&1 | tail`])
      expect(await run(session, command)).toMatchObject(told(named));
    let { output } = await session.call('project_validate', { action: 'test' });
    while (output.continuation) ({ output } = await session.call('project_validate', output.continuation.arguments));
    expect(output).toMatchObject({ error_kind: 'validation_failed', ...told(named) });
    const { setup } = (await server.caller.session('shop', { mode: 'worktree' })).opened;
    expect(setup.exit_code ? setup : await ended(server.caller, setup.job_id)).toMatchObject(told());
  });

  test("nobody is asked for Farhand's own data", async () => {
    const { sandbox_note, suggested_call } = await run(server.caller.with({ project: 'shop' }), `cat ${runner.config}`);
    expect([sandbox_note, suggested_call]).toEqual([`${runner.config} is outside the sandbox.`, undefined]);
  });

  test('every way of waiting for a job says it, even with the runner away', async () => {
    const caller = server.caller.with({ project: 'shop' });
    const { job_id } = await caller.ok('run_job', { command: `${until('go')}; ${BLOCKED}` });
    await caller.ok('wait_for_job_terminal', { job_id });
    writeFileSync(join(dir, 'go'), '');
    await eventually(async () =>
      expect((await caller.ok('list_jobs')).finished_jobs).toMatchObject([told({ job_id })]),
    );

    await runner.stop();
    expect([
      await ended(caller, job_id),
      await caller.ok('wait_for_job_terminal', { job_id }),
      (await caller.ok('wait_for_job_readiness', { job_ids: [job_id], mode: 'all', wait_secs: 1 })).ready[0],
    ]).toMatchObject(Array(3).fill(told({ job_id })));
    expect(await caller.text('observe_jobs', { items: [{ job_id }] })).toContain(
      ` sandbox_note: ${NOTE}\n suggested_call: request_access {"job_id":"${job_id}","write":["/usr"]}`,
    );
  });
});
