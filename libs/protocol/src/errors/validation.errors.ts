import type { ErrorTable } from './recovery.js';

export const validationErrors = {
  validation_failed: 'fix_input',
  tests_missing: 'fix_input',
  source_unproven: 'fix_input',
  check_unavailable: 'fix_input',
  check_interrupted: 'retry_same',
  invalid_checks_file: 'fix_input',
  toolchain_missing: 'user_action',
} as const satisfies ErrorTable;
