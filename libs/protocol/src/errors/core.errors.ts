import type { ErrorTable } from './recovery.js';

export const coreErrors = {
  invalid_arguments: 'fix_input',
  unknown_tool: 'fix_input',
  too_large: 'fix_input',
  idempotency_conflict: 'fix_input',
  timeout: 'retry_same',
  outcome_unknown: 'reconcile',
  internal_error: 'user_action',
  service_unavailable: 'wait',

  unauthorized: 'user_action',
  insufficient_scope: 'user_action',
  permission_denied: 'user_action',
  rate_limited: 'wait',

  agent_offline: 'wait',
  agent_capability_unavailable: 'user_action',
  unknown_agent: 'fix_input',

  unknown_project: 'fix_input',
  ambiguous_project: 'fix_input',
  project_exists: 'fix_input',
  project_unavailable: 'user_action',
  stale_project_revision: 'reobserve',
  path_not_allowed: 'user_action',
  worktree_failed: 'fix_input',
  worktree_has_work: 'user_action',

  unknown_session_id: 'fix_input',
  session_closed: 'fix_input',
  session_project_mismatch: 'fix_input',
  session_guard_denied: 'user_action',

  invalid_path: 'fix_input',
  sensitive_path: 'user_action',
  not_found: 'fix_input',
  not_file: 'fix_input',
  not_directory: 'fix_input',
  already_exists: 'fix_input',
  confirmation_required: 'fix_input',
  disk_full: 'user_action',
  io_error: 'user_action',
} as const satisfies ErrorTable;
