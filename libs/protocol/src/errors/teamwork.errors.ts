import type { ErrorTable } from './recovery.js';

export const teamworkErrors = {
  session_message_not_found: 'fix_input',
  session_message_not_todo: 'fix_input',
  already_completed: 'none',
  assignment_stale: 'reobserve',

  goal_not_found: 'fix_input',
  goal_terminal: 'none',
  goal_plan_incomplete: 'fix_input',
  goal_idempotency_conflict: 'fix_input',
  goal_update_empty: 'fix_input',
  goal_revision_conflict: 'reobserve',

  agent_identity_not_found: 'fix_input',
  task_not_found: 'fix_input',
  task_not_ready: 'reobserve',
  attempt_not_found: 'fix_input',
  attempt_expired: 'reobserve',
  attempt_already_dispatched: 'none',
  unknown_provider: 'fix_input',
  chat_unavailable: 'user_action',

  approval_pending: 'wait',
  approval_denied: 'user_action',
  approval_expired: 'user_action',
  approval_not_found: 'fix_input',
  policy_denied: 'user_action',
  commit_refused: 'user_action',
  push_failed: 'user_action',
  statement_invalid: 'user_action',
} as const satisfies ErrorTable;
