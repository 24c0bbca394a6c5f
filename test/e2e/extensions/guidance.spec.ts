import { beforeAll, describe, expect, test } from '@jest/globals';
import { repository } from '../../support/folders.js';
import { share } from '../../support/product.js';

const ASK = { _wc: { context: ['webcodex.workflow'] } };

let product;

const adviceIn = ({ context }) => context['webcodex.workflow'];

beforeAll(async () => {
  product = await share(
    repository({
      'AGENTS.md': 'Root.\n',
      'app/AGENTS.md': 'App.\n',
      'app/ui/CLAUDE.md': 'UI.\n',
      'lib/a.txt': 'one\n',
    }),
  );
});

describe('advice', () => {
  test('the instructions are short, and the rest comes only when asked for', async () => {
    const { instructions } = (await product.caller.rpc('server/discover')).body.result;
    expect(instructions).toContain('webcodex.workflow');
    expect(Buffer.byteLength(instructions)).toBeLessThan(1000);
    expect((await product.session({ guidance_profile: 'code_mode' })).opened).not.toHaveProperty('context');

    const text = await product.caller.text('list_projects', { context_request: ['webcodex.workflow'] });
    for (const lesson of [
      'rule files',
      'stale',
      'outcome_unknown',
      'one job',
      'Format once',
      'grant nothing',
      'independent_review',
    ])
      expect(text).toContain(lesson);
    expect(Buffer.byteLength(text)).toBeLessThan(2000);
  });

  test("the strategy is the argument's, else the request's, and the session keeps neither", async () => {
    const session = await product.session({ ...ASK, guidance_profile: 'code_mode' });
    expect(adviceIn(session.opened).tool_strategy.profile).toBe('code_mode');
    expect(adviceIn(await session.ok('git_status', ASK)).tool_strategy.profile).toBe('host_code_mode');
    expect(await session.text('git_status', ASK)).toContain('profile=direct');
  });

  test('workflow.resume offers the open sessions, the last used first', async () => {
    const [older, newer, closed] = [await product.session(), await product.session(), await product.session()];
    await product.caller.ok('close_session', { session_id: closed.opened.session_ref });
    await older.ok('git_status');
    const { context } = await product.caller.ok('list_projects', { _wc: { context: ['workflow.resume'] } });
    expect(context['workflow.resume'].sessions.slice(0, 2)).toMatchObject(
      [older, newer].map(({ opened: { session_id, session_ref, project_ref } }) => ({
        session_id,
        session_ref,
        project_ref,
        project: product.project,
      })),
    );
  });

  test('hints follow from the declarations', async () => {
    const { tools } = adviceIn(await product.caller.ok('list_projects', ASK)).tool_strategy.host_orchestration;
    expect(tools).toEqual(
      expect.arrayContaining([
        { tool: 'read_files', concurrency: 'parallel', batch: 'items[..8]' },
        { tool: 'edit_project_files', concurrency: 'sequential', batch: 'changes[..16]' },
        { tool: 'run_shell', concurrency: 'sequential', may_pend: true },
        { tool: 'project_validate', concurrency: 'sequential', may_pend: true },
        { tool: 'stop_job', concurrency: 'sequential' },
        { tool: 'wait_for_job_readiness', concurrency: 'parallel', batch: 'job_ids[..8]' },
      ]),
    );
  });

  test('a cell can call the reads that the advice names', async () => {
    const session = await product.session({ ...ASK, guidance_profile: 'code_mode' });
    const { cells } = adviceIn(session.opened).tool_strategy;
    expect(cells.execute_code_mode).toContain('read_files');
    expect(cells.execute_mutating_code_mode).toEqual(['edit_project_files']);
    const source = `for (const name of ${JSON.stringify(cells.execute_code_mode)}) await tools[name]({unknown: 1})`;
    expect((await session.ok('execute_code_mode', { source })).calls).toBe(cells.execute_code_mode.length);
  });
});

describe('rule files in folders', () => {
  const warningsOf = async (changes, more = {}) =>
    (await product.inProject.ok('edit_project_files', { changes, ...more })).warnings;
  const create = (path: string) => [{ kind: 'create', path, content: 'new\n' }];

  test('an edit, a rehearsal, a move and a patch name those above their files', async () => {
    expect(await warningsOf(create('app/ui/new/b.txt'))).toEqual([
      expect.stringContaining('app/AGENTS.md, app/ui/CLAUDE.md'),
    ]);
    const onlyApp = [expect.stringMatching(/Read app\/AGENTS.md if/)];
    expect(await warningsOf(create('./app/c.txt'), { dry_run: true })).toEqual(onlyApp);
    const { read_revision } = await product.inProject.ok('read_file', { path: 'lib/a.txt' });
    const move = { kind: 'rename', path: 'lib/a.txt', to_path: 'app/a.txt', expected_read_revision: read_revision };
    expect(await warningsOf([move])).toEqual(onlyApp);
    const patch = '*** Begin Patch\n*** Add File: app/d.txt\n+new\n*** End Patch\n';
    expect((await product.inProject.ok('apply_patch', { patch })).warnings).toEqual(onlyApp);
  });

  test("nothing is said of the root's, or of one that is being edited", async () => {
    expect(await warningsOf([...create('top.txt'), ...create('lib/e.txt')])).toBeUndefined();
    expect(
      await warningsOf([{ path: 'app/AGENTS.md', edits: [{ old_text: 'App', new_text: 'Apps' }] }]),
    ).toBeUndefined();
  });
});
