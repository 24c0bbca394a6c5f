import type { ErrorTable } from './recovery.js';

export const browserErrors = {
  browser_unavailable: 'user_action',
  browser_failed: 'fix_input',
  no_page: 'fix_input',
} as const satisfies ErrorTable;
