import type { ErrorTable } from './recovery.js';

export const extensionErrors = {
  unknown_skill: 'fix_input',
  ambiguous_skill: 'fix_input',
  invalid_skill: 'user_action',
  stale_skill_revision: 'reobserve',
  skill_not_runnable: 'none',

  unknown_plugin: 'fix_input',
  unknown_plugin_tool: 'fix_input',
  unknown_plugin_call: 'reconcile',
  stale_plugin_binding: 'reobserve',
  plugin_unavailable: 'user_action',
  plugin_busy: 'wait',
  plugin_tool_failed: 'fix_input',

  cell_failed: 'fix_input',
  cell_timeout: 'fix_input',
  cell_out_of_memory: 'fix_input',
  cell_call_refused: 'fix_input',
} as const satisfies ErrorTable;
