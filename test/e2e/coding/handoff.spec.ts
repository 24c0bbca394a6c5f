import { beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../../support/eventually.js';
import { connect, startServer } from '../../support/product.js';
import { FIX, brokenShop } from './shop.js';

let server, runner;

beforeAll(async () => {
  server = await startServer();
  runner = await connect(server.url, brokenShop());
});

test('a chat that knows no ids gets its task, changes, jobs and checks in one call, after a restart too', async () => {
  const work = await server.caller.session(runner.project, { instruction: 'Fix the total' });
  await work.ok('edit_project_files', FIX);
  const { job_id } = await work.ok('run_job', { command: 'sleep 300' });
  await server.kill();
  await server.start();
  await eventually(() => work.ok('git_status'));

  const { sessions } = await server.caller.ok('read_session_handoff');
  expect(sessions).toMatchObject([
    {
      acceptance: (await work.ok('finish_coding_task')).acceptance,
      handoff_brief: {
        session_ref: work.opened.session_ref,
        instruction: 'Fix the total',
        changes: { files: [{ path: 'cart.js' }] },
        jobs: [{ job_id, status: 'running', command: 'sleep 300' }],
        checks: [{ check: 'test (node)', standing: 'not_run' }],
      },
    },
  ]);
  expect(sessions[0].handoff_brief.next_steps.find(({ tool }) => tool === 'project_validate').arguments).toMatchObject({
    session_id: work.opened.session_ref,
  });
  await work.ok('stop_job', { job_id, confirm: true });
});

test('a long story is shortened to 8 KB, with a little of each part', async () => {
  const work = await server.caller.session(runner.project, { instruction: '語'.repeat(4000) });
  for (let turn = 0; turn < 5; turn++) await work.ok('work_on_project', { instruction: `${turn}${'語'.repeat(3999)}` });
  await work.ok('run_shell', { command: `for n in $(seq 300); do echo > ${'long-name-'.repeat(20)}$n.txt; done` });

  const { output, bytes } = await work.call('read_session_handoff', { limit: 100, diagnostic: true });
  expect(bytes).toBeLessThanOrEqual(8000);
  expect(output.handoff_brief).toMatchObject({ shortened: true, changes: { total: 300 } });
  expect(output.handoff_brief.later_instructions.at(-1)).toMatch(/^4語/);
  expect(output.handoff_brief.jobs).toHaveLength(1);
});

test('while the runner sleeps, the last finish can still be read', async () => {
  const work = await server.caller.session(runner.project);
  await work.ok('write_project_file', { path: 'NOTES.md', content: 'Sealed text\n' });
  const { sealed_diff_id } = await work.ok('finish_coding_task');
  await runner.stop();

  const { acceptance, handoff_brief } = await work.ok('read_session_handoff');
  expect(acceptance.state).toBe('needs_evidence');
  expect(handoff_brief).toMatchObject({ sealed_diff_id, changes: { as_sealed: true, files: [{ path: 'NOTES.md' }] } });
  expect(await work.text('review_changes', { scope: { kind: 'sealed', id: sealed_diff_id } })).toContain(
    '+Sealed text',
  );
});
