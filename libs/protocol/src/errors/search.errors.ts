import type { ErrorTable } from './recovery.js';

export const searchErrors = {
  invalid_pattern: 'fix_input',
  invalid_glob: 'fix_input',
  search_failed: 'user_action',

  artifact_changed: 'reobserve',
  checksum_mismatch: 'fix_input',
  not_image: 'fix_input',
  unknown_upload: 'fix_input',
  upload_offset_mismatch: 'fix_input',
  upload_incomplete: 'fix_input',
  too_many_uploads: 'wait',
} as const satisfies ErrorTable;
