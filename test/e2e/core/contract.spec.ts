import { ToolRegistry } from '@farhand/tooling';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Logger } from '@nestjs/common';
import { ServerSettings } from '../../../apps/server/src/settings/server-settings.js';
import { createServer } from '../../../apps/server/src/start-server.js';
import { folder, repository } from '../../support/folders.js';
import { auditedFollowUps } from '../../support/follow-ups.js';
import { judgeFollowUps } from '../../support/judge-follow-ups.mjs';
import { share } from '../../support/product.js';
import { api } from '../../support/team.js';

const names = (text: string) => text.trim().split(/\s+/);

/** Every tool name in WebCodex's contract, older or newest. */
const CONTRACT = {
  runtime: names(`call_runtime_tool read_tool_manifest tool_manifest get_runtime_status runtime_status list_runners
    list_agents list_projects register_project create_project unregister_project`),
  sessions: names(`work_on_project start_coding_task start_session list_sessions read_session_summary session_summary
    close_session read_session_handoff session_handoff_summary finish_coding_task`),
  files: names(`read_files read_file search_project_texts search_project_text list_project_files read_project_overview
    project_overview edit_project_files apply_text_edits write_project_file apply_unified_diff apply_patch
    apply_patch_checked validate_patch replace_line_range delete_line_range insert_at_line replace_in_file
    replace_exact_block insert_before_pattern insert_after_pattern`),
  commands: names(`run_process run_script run_shell run_job write_job_input job_write_input observe_jobs
    wait_for_job_readiness wait_for_job_terminal stop_job list_jobs`),
  validation: names(`project_validate cargo_fmt cargo_check cargo_test go_test read_validation_summary
    validation_summary`),
  review: names(`get_git_status git_status read_git_diff_hunks git_diff_hunks read_workspace_changes show_changes
    review_changes check_workspace_hygiene workspace_hygiene_check read_git_log git_log`),
  artifacts: names(`transfer_project_artifact save_project_artifact inspect_project_artifact begin_artifact_upload
    upload_artifact_chunk finish_artifact_upload abort_artifact_upload`),
  checkpoints: names(`create_workspace_checkpoint list_workspace_checkpoints read_workspace_checkpoint
    restore_workspace_checkpoint delete_workspace_checkpoint workspace_checkpoint_create workspace_checkpoint_list
    workspace_checkpoint_show workspace_checkpoint_restore workspace_checkpoint_delete`),
  extensions: names(`list_skills load_skill read_skill_file run_skill_resource plugin_tool execute_code_mode
    execute_effectful_code_mode execute_mutating_code_mode`),
  lsp: names(`get_lsp_status lsp_status list_document_symbols document_symbols read_document_diagnostics
    document_diagnostics read_symbol_hover hover list_workspace_symbols workspace_symbols find_definition
    goto_definition find_references`),
  goals: names(`create_goal get_goal list_goals update_goal checkpoint_goal associate_goal_workflow_session
    associate_goal_agent_task`),
  tasks: names(`create_agent_identity create_agent_task list_agent_tasks read_agent_task assign_agent_task
    start_agent_task_attempt heartbeat_agent_task_attempt complete_agent_task_attempt start_agent_task_coding_run
    reconcile_agent_task_coding_run`),
  messages: names('post_session_message list_session_messages get_session_assignment complete_session_message'),
  workbench: names(`open_webcodex_workbench search_webcodex_resources read_webcodex_resource read_workbench_state
    update_workbench_settings submit_workbench_work`),
  workResult: names('present_work_result get_work_result_state'),
};

let product;

beforeAll(async () => {
  product = await share(repository({ 'a.txt': 'one\n', 'b.txt': 'two\n' }));
});

describe("the contract's names", () => {
  for (const [group, tools] of Object.entries(CONTRACT)) {
    test(`${group}: each resolves, by every route`, async () => {
      const { caller, url, token } = product;
      // No tool takes this, so a call gets as far as its own tool's schema and does nothing.
      const args = { no_such_argument: true };
      for (const name of tools) {
        const answers = [
          (await caller.call(name, args)).output,
          (await caller.call('call_runtime_tool', { tool: name, arguments: args })).output,
          (await api(url, token).send('POST api/tools/call', { tool: name, params: args })).body.output,
        ];
        expect([name, answers.map(({ error_kind }) => error_kind)]).toEqual([name, Array(3).fill('invalid_arguments')]);
        expect(await caller.ok('read_tool_manifest', { tool_name: name })).toHaveProperty('input_schema');
      }
    });
  }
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
