import type { ErrorTable } from './recovery.js';

export const workflowErrors = {
  unknown_workflow: 'fix_input',
  workflow_invalid: 'user_action',
  unknown_run: 'fix_input',
  run_completed: 'none',
  illegal_transition: 'fix_input',
  step_out_of_order: 'fix_input',
  gate_closed: 'fix_input',
  loop_bound_reached: 'fix_input',
  checkpoint_open: 'fix_input',
  checkpoint_unanswered: 'fix_input',
  no_open_checkpoint: 'reobserve',
  person_required: 'user_action',
  protected_variable: 'fix_input',
  evidence_missing: 'fix_input',
  batch_exhausted: 'fix_input',
  invalid_trace_token: 'fix_input',
} as const satisfies ErrorTable;
