import { ToolRegistry } from '@farhand/tooling';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Logger } from '@nestjs/common';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ServerSettings } from '../../../apps/server/src/settings/server-settings.js';
import { createServer } from '../../../apps/server/src/start-server.js';
import { eventually } from '../../support/eventually.js';
import { folder, git, repository, writeFiles } from '../../support/folders.js';
import { auditedFollowUps } from '../../support/follow-ups.js';
import { judgeFollowUps } from '../../support/judge-follow-ups.mjs';
import { share } from '../../support/product.js';
import { sampleArguments } from '../../support/sample-arguments.js';
import { api } from '../../support/team.js';
import { SERVED } from './webcodex-names.js';

const rows = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, at) => `row ${from + at}\n`).join('');

const dir = repository({ a: 'a\n', 'a.txt': 'one\n', 'b.txt': 'two\n', 'rows.txt': rows(1, 200), '.env': 'A=row 7\n' });
let product;

beforeAll(async () => {
  product = await share(dir);
});

describe("WebCodex's names", () => {
  const DIFF = '--- /dev/null\n+++ b/patched.txt\n@@ -0,0 +1 @@\n+a\n';

  /** Where the least that a schema allows makes no sense to the tool. */
  const ARGUMENTS = {
    call_runtime_tool: { tool: 'list_projects' },
    search_project_texts: { queries: [{ pattern: 'one' }] },
    search_project_text: { pattern: 'one' },
    apply_text_edits: { path: 'b.txt', edits: [{ old_text: 'two', new_text: 'three' }] },
    write_project_file: { path: 'written.txt' },
    apply_unified_diff: { diff: DIFF },
    apply_patch_checked: { patch: DIFF.replace('patched', 'checked') },
    validate_patch: { patch: DIFF.replace('patched', 'tried') },
    apply_patch: { patch: '*** Begin Patch\n*** Add File: added.txt\n+a\n*** End Patch\n' },
    insert_after_pattern: { path: 'b.txt', pattern: 'three' },
    stop_job: { confirm: true },
    update_goal: { title: 'a' },
    run_process: { executable: 'true' },
    run_script: { script: 'true' },
    run_shell: { command: 'true' },
    run_job: { command: 'true' },
    read_git_review_summary: { base_commit: 'HEAD' },
    transfer_project_artifact: { source_path: 'a.txt', destination_path: 'copy.txt' },
    save_project_artifact: { path: 'saved.bin', content_base64: 'YQ==' },
    begin_artifact_upload: { path: 'uploaded.bin' },
    upload_artifact_chunk: { content_base64: 'YQ==' },
    ...Object.fromEntries(
      ['', 'effectful_', 'mutating_'].map((kind) => [`execute_${kind}code_mode`, { source: 'text(1)' }]),
    ),
  };

  /** The sample names something that is not there, which only the tool itself can find out. All others must succeed. */
  const REFUSALS = {
    invalid_path: 'register_project create_project',
    stale_project_revision: 'unregister_project',
    check_unavailable: 'project_validate cargo_fmt cargo_check cargo_test go_test',
    unknown_sealed_diff: 'read_changed_file_diff',
    head_mismatch: 'commit_git_paths',
    unknown_upload: 'upload_artifact_chunk finish_artifact_upload',
    unknown_checkpoint: 'read_workspace_checkpoint',
    confirmation_required: 'restore_workspace_checkpoint delete_workspace_checkpoint',
    unknown_skill: 'load_skill read_skill_file run_skill_resource',
    no_page: 'observe_browser control_browser',
    lsp_unsupported: `document_symbols document_diagnostics hover workspace_symbols goto_definition find_references
      read_call_hierarchy`,
    goal_not_found: 'get_goal update_goal checkpoint_goal associate_goal_workflow_session associate_goal_agent_task',
    task_not_found: 'read_agent_task assign_agent_task start_agent_task_attempt',
    attempt_not_found: `heartbeat_agent_task_attempt complete_agent_task_attempt start_agent_task_coding_run
      reconcile_agent_task_coding_run`,
    session_message_not_found: 'get_session_assignment complete_session_message',
    agent_identity_not_found: 'submit_workbench_work',
  };
  const outcomeOf = (name: string) =>
    Object.keys(REFUSALS).find((kind) => REFUSALS[kind].split(/\s+/).includes(name)) ?? 'ok';

  for (const [group, tools] of Object.entries(SERVED)) {
    test(`${group}: each name runs its tool, and the names of one tool share a declaration`, async () => {
      const { caller, project } = product;
      const work = await product.session();
      const { job_id } =
        group === 'commands' && (await work.ok('run_process', { executable: 'cat', interactive: true }));
      const ids = { project, session_id: work.opened.session_id, job_id, client_id: 'local' };
      const [outcomes, expected] = [{}, {}];
      for (const names of tools) {
        const manifest = await caller.ok('read_tool_manifest', { tool_name: names[0] });
        expect([manifest.name, ...(manifest.aliases ?? [])].sort()).toEqual(names.toSorted());
        const { name, input_schema: schema } = manifest;
        const [least] = sampleArguments({ name, schema, target: 'none' }, ids, project);
        if (name === 'read_webcodex_resource')
          least.uri = (await caller.ok('search_webcodex_resources', { kind: 'project' })).resources[0].uri;
        const args = { ...least, ...('session_id' in schema.properties && { session_id: ids.session_id }) };
        for (const alias of names) {
          const { success, output } = await caller.call(alias, { ...args, ...ARGUMENTS[name] });
          outcomes[alias] = success ? 'ok' : output.error_kind;
          expected[alias] = outcomeOf(name);
        }
      }
      expect(outcomes).toEqual(expected);
    });
  }

  test('an older name works through the gateway and over REST too', async () => {
    const { caller, url, token, project } = product;
    const call = { tool: 'search_and_read', arguments: { project, query: { pattern: 'one' } } };
    const overRest = await api(url, token).ok('POST api/tools/call', { tool: call.tool, params: call.arguments });
    for (const output of [await caller.ok('call_runtime_tool', call), overRest.output])
      expect(output.search.matches).toMatchObject([{ path: 'a.txt', line: 1 }, { path: 'copy.txt' }]);
  });

  test('none that the comparison lists as not served is served', async () => {
    const [, table = ''] =
      /### Tools that are not served\n([^#]*)/.exec(readFileSync('docs/comparison.md', 'utf8')) ?? [];
    const listed = [...table.matchAll(/`(\w+)`/g)].map(([, name]) => name);
    expect(listed).toEqual(expect.arrayContaining(['search_memory', 'open_session_shell', 'reload_runner_config']));
    const served = [];
    for (const name of listed)
      if ((await product.caller.call(name)).output.error_kind !== 'unknown_tool') served.push(name);
    expect(served).toEqual([]);
  });
});

describe("WebCodex's results", () => {
  test('a search with context reads each line once, for every query, with a revision that an edit takes', async () => {
    const work = await product.session();
    const queries = [{ pattern: '^row (7|9|150|160)$' }, { pattern: '(' }, { pattern: '^row 50$' }];
    const found = await work.ok('search_file_context', { queries, read_before: 1, read_after: 2, max_reads: 3 });
    expect(found).toMatchObject({
      search: { items: [{ output: { truncated: true } }, { reason_code: 'invalid_pattern' }, { index: 2 }] },
      reads: { items: [rows(6, 11), rows(49, 52)].map((text) => ({ path: 'rows.txt', output: { text } })) },
      read_request_count: 3,
      coalesced_read_count: 2,
    });
    const edit = { kind: 'replace_range', start_line: 200, end_line: 200, new_text: 'last\n' };
    const change = {
      path: 'rows.txt',
      edits: [edit],
      expected_read_revision: found.reads.items[0].output.read_revision,
    };
    await work.ok('edit_project_files', { changes: [change] });
    expect(await work.fails('edit_project_files', { changes: [change] })).toMatchObject({
      error_kind: 'stale_file_revision',
      reread_required: true,
    });
    expect((await work.ok('search_file_context', { query: 'nowhere' })).reads.items).toEqual([]);
    expect((await work.fails('search_file_context', { query: '(' })).error_kind).toBe('invalid_pattern');
  });

  test("an artifact's chunks join up", async () => {
    const first = await product.inProject.ok('read_project_artifact', { path: 'a.txt', max_bytes: 3 });
    expect(first).toMatchObject({
      content_base64: btoa('one'),
      file_bytes: 4,
      next_offset: 3,
      truncated: true,
      eof: false,
    });
    const last = await product.caller.ok(first.suggested_call.tool, first.suggested_call.arguments);
    expect(last).toMatchObject({ content_base64: btoa('\n'), offset: 3, bytes_returned: 1, eof: true });
  });

  test('hygiene names a job for as long as it runs, and its tail gives only what is new', async () => {
    const { inProject } = product;
    const { job_id } = await inProject.ok('run_process', { executable: 'cat', interactive: true });
    const active = async () => (await inProject.ok('check_workspace_hygiene')).active_jobs;
    await inProject.ok('write_job_input', { job_id, input_id: '1', data: rows(1, 3) });
    const { observation_token } = await eventually(async () => {
      const tail = await product.caller.ok('job_tail', { job_id, tail_lines: 2 });
      expect(tail.stdout_tail).toBe(rows(2, 3));
      return tail;
    });
    expect(await active()).toEqual([{ job_id, status: 'running', command: 'cat' }]);
    await inProject.ok('write_job_input', { job_id, input_id: '2', data: rows(4, 4), close: true });
    await inProject.ok('wait_for_job_readiness', { job_ids: [job_id], mode: 'all', wait_secs: 20 });
    const tail = await product.caller.ok('read_job_tail', { job_id, after_observation_token: observation_token });
    expect(tail).toMatchObject({ terminal: true, exit_code: 0, stdout_tail: rows(4, 4) });
    expect(await active()).toBeUndefined();
    expect((await product.caller.fails('job_tail', { job_id: 'none' })).error_kind).toBe('job_not_found');
  });

  test("a revision's file keeps its diff when the folder moves on", async () => {
    const work = await product.session();
    await work.ok('write_project_file', { path: 'note.md', content: 'sealed\n' });
    const { sealed_diff_id: snapshot_id } = await work.ok('finish_coding_task');
    writeFiles(dir, { 'note.md': 'later\n' });
    expect((await work.ok('changes_file_diff', { snapshot_id, path: 'note.md' })).changes_file_diff).toMatchObject({
      kind: 'added',
      diff: expect.stringMatching(/\+sealed\n$/),
      truncated: false,
    });
    expect((await work.fails('changes_file_diff', { snapshot_id, path: 'a.txt' })).error_kind).toBe('not_found');
  });

  test('a card with no session is not_applicable', async () => {
    const { work_result } = await product.inProject.ok('get_work_result_state');
    expect(work_result).toEqual({
      project: product.project,
      acceptance: { state: 'not_applicable', reason_codes: [] },
    });
  });
});

test('WEBCODEX_AUTHORITY_MODE=restricted lets an agent read, and change or run nothing', async () => {
  const guarded = repository({ 'a.txt': 'one\n', 'inner/b.txt': 'two\n' });
  const { session, caller } = await share(guarded, { env: { WEBCODEX_AUTHORITY_MODE: 'restricted' } });
  const work = await session();
  const inner = { client_id: 'local', path: join(guarded, 'inner') };
  const refusals = await Promise.all([
    work.fails('edit_project_files', { changes: [{ kind: 'create', path: 'new.txt', content: 'a' }] }),
    caller.fails('call_runtime_tool', { tool: 'run_shell', arguments: { ...work.defaults, command: 'touch ran' } }),
    work.fails('project_validate', { action: 'test' }),
    work.fails('git_restore_paths', { paths: ['a.txt'] }),
    work.fails('code_mode_exec_mutating', { source: 'text(1)' }),
    work.fails('request_access', { hosts: ['example.invalid'] }),
    caller.fails('work_on_project', { instruction: 'Branch off', mode: 'worktree' }),
    caller.fails('work_on_project', { instruction: 'Add a project', ...inner }),
    caller.fails('register_project', { id: 'inner', name: 'Inner', ...inner }),
  ]);
  const refusal = {
    error_kind: 'permission_denied',
    permission_reason: 'restricted_requires_human_authorization',
    state_changed: false,
  };
  expect(refusals).toMatchObject(refusals.map(() => refusal));
  expect((await work.ok('read_file', { path: 'a.txt' })).text).toBe('one\n');
  expect([git(guarded, 'status', '--short'), (await caller.ok('list_projects')).count]).toEqual(['', 1]);
});

describe('the check of suggested calls, which runs in every test file', () => {
  test('sees results in text and over REST too', async () => {
    const args = { project: product.project, limit: 1 };
    expect(await product.caller.text('list_project_files', args)).toMatch(
      /^suggested_call: list_project_files \{.*\} \(mechanically_followable\)$/m,
    );
    await api(product.url, product.token).ok('POST api/actions/list_project_files', args);
    const seen = { from: 'list_project_files', tool: 'list_project_files' };
    expect(auditedFollowUps().filter(({ from }) => from === seen.from)).toEqual([seen, seen]);
  });

  test('finds each kind of fault', async () => {
    Logger.overrideLogger(['error']);
    const app = await createServer({ settings: new ServerSettings(), dataDir: folder() });
    const registry = app.get(ToolRegistry);
    await app.close();
    const good = { tool: 'git_status', arguments: { project: 'a' }, follow_up_kind: 'fallback_recovery' };
    const output = {
      suggested_call: good,
      continuation: { next: 'git_status' },
      items: [
        { next: { ...good, follow_up_kind: undefined } },
        { next: { ...good, tool: 'git_state' } },
        { next: { ...good, arguments: { project: 'a', verbose: true } } },
        { next: { ...good, arguments: {} } },
      ],
    };
    expect(judgeFollowUps(output, registry).map(({ fault }) => fault)).toEqual([
      undefined,
      'follow_up_kind is undefined',
      'follow_up_kind is undefined',
      expect.stringContaining('no tool "git_state"'),
      expect.stringContaining('verbose'),
      'it names no project',
    ]);
  });
});
