import type { ErrorTable } from './recovery.js';

export const editErrors = {
  binary_file: 'fix_input',
  invalid_utf8: 'fix_input',
  invalid_document: 'fix_input',
  invalid_range: 'fix_input',
  read_only_file: 'user_action',
  duplicate_path: 'fix_input',
  read_revision_required: 'reobserve',
  stale_file_revision: 'reobserve',

  match_not_found: 'reobserve',
  multiple_matches: 'fix_input',
  match_count_mismatch: 'fix_input',
  occurrence_out_of_range: 'fix_input',
  occurrence_outside_line_scope: 'fix_input',
  overlapping_edits: 'fix_input',

  invalid_patch: 'fix_input',
  invalid_hunk: 'fix_input',
  patch_too_large: 'fix_input',
  context_mismatch: 'reobserve',
  matching_mode_rejected: 'fix_input',

  undo_conflict: 'reconcile',
} as const satisfies ErrorTable;
