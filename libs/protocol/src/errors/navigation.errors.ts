import type { ErrorTable } from './recovery.js';

export const navigationErrors = {
  lsp_unavailable: 'user_action',
  lsp_unsupported: 'fix_input',
  lsp_indexing: 'wait',
  lsp_failed: 'user_action',
  rename_refused: 'fix_input',
} as const satisfies ErrorTable;
