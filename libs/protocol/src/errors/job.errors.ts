import type { ErrorTable } from './recovery.js';

export const jobErrors = {
  command_exit_nonzero: 'fix_input',
  spawn_failed: 'fix_input',
  job_stopped: 'none',
  job_not_found: 'fix_input',
  job_project_mismatch: 'fix_input',
  job_input_conflict: 'fix_input',
  job_input_closed: 'fix_input',
  job_log_expired: 'none',
  job_queue_full: 'wait',
  sandbox_unavailable: 'user_action',
} as const satisfies ErrorTable;
