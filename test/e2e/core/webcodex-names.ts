/** `a=b` is one tool under two names. */
const tools = (text: string) =>
  text
    .trim()
    .split(/\s+/)
    .map((names) => names.split('='));

/** Every tool of WebCodex's that Farhand serves, older or newest. docs/comparison.md lists the others. */
export const SERVED = {
  runtime: tools(`call_runtime_tool read_tool_manifest=tool_manifest get_runtime_status=runtime_status
    list_runners=list_agents list_projects register_project create_project unregister_project`),
  sessions: tools(`work_on_project start_coding_task start_session list_sessions read_session_summary=session_summary
    read_session_handoff=session_handoff_summary=read_session_handoff_summary=get_session_handoff_state=session_handoff_state
    finish_coding_task close_session`),
  files: tools(`read_files read_file search_project_texts search_project_text search_file_context=search_and_read
    list_project_files read_project_overview=project_overview edit_project_files apply_text_edits write_project_file
    apply_unified_diff apply_patch apply_patch_checked validate_patch replace_line_range delete_line_range
    insert_at_line replace_in_file replace_exact_block insert_before_pattern insert_after_pattern`),
  commands: tools(`run_process run_script run_shell run_job write_job_input=job_write_input observe_jobs
    read_job_tail=job_tail stop_job wait_for_job_readiness wait_for_job_terminal list_jobs`),
  validation: tools(`project_validate cargo_fmt cargo_check cargo_test go_test
    read_validation_summary=validation_summary`),
  review: tools(`get_git_status=git_status read_git_diff_hunks=git_diff_hunks read_workspace_changes=show_changes
    review_changes check_workspace_hygiene=workspace_hygiene_check read_git_log=git_log
    read_git_review_summary=git_review_summary read_changed_file_diff=changes_file_diff
    commit_git_paths=git_commit_paths restore_git_paths=git_restore_paths`),
  artifacts: tools(`transfer_project_artifact save_project_artifact inspect_project_artifact=project_artifact
    read_project_artifact_chunk=read_project_artifact begin_artifact_upload=artifact_upload_begin
    upload_artifact_chunk=artifact_upload_chunk finish_artifact_upload=artifact_upload_finish
    abort_artifact_upload=artifact_upload_abort`),
  checkpoints: tools(`create_workspace_checkpoint=workspace_checkpoint_create
    list_workspace_checkpoints=workspace_checkpoint_list read_workspace_checkpoint=workspace_checkpoint_show
    restore_workspace_checkpoint=workspace_checkpoint_restore delete_workspace_checkpoint=workspace_checkpoint_delete`),
  extensions: tools(`list_skills=skill_list load_skill=skill_load read_skill_file=skill_read_file run_skill_resource
    plugin_tool execute_code_mode=code_mode_exec execute_effectful_code_mode=code_mode_exec_effectful
    execute_mutating_code_mode=code_mode_exec_mutating`),
  browser: tools('observe_browser=browser_observe control_browser=browser_act'),
  lsp: tools(`get_lsp_status=lsp_status list_document_symbols=document_symbols
    read_document_diagnostics=document_diagnostics read_symbol_hover=hover list_workspace_symbols=workspace_symbols
    find_definition=goto_definition find_references read_call_hierarchy=call_hierarchy`),
  goals: tools(`create_goal get_goal list_goals update_goal checkpoint_goal associate_goal_workflow_session
    associate_goal_agent_task`),
  tasks: tools(`create_agent_identity list_agent_identities create_agent_task list_agent_tasks read_agent_task
    assign_agent_task start_agent_task_attempt heartbeat_agent_task_attempt complete_agent_task_attempt
    start_agent_task_coding_run reconcile_agent_task_coding_run`),
  messages: tools('post_session_message list_session_messages get_session_assignment complete_session_message'),
  apps: tools(`open_webcodex_workbench search_webcodex_resources read_webcodex_resource read_workbench_state
    update_workbench_settings submit_workbench_work present_work_result get_work_result_state=work_result_state`),
};
