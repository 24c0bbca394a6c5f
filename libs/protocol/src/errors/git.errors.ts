import type { ErrorTable } from './recovery.js';

export const gitErrors = {
  git_unavailable: 'user_action',
  git_failed: 'user_action',
  not_a_repository: 'fix_input',
  unknown_commit: 'fix_input',
  head_mismatch: 'reobserve',
  conflicts: 'user_action',
  existing_staged: 'user_action',
  unchanged_path: 'fix_input',
  baseline_missing: 'none',
  snapshot_changed: 'reobserve',
  snapshot_too_large: 'user_action',
  snapshot_store_full: 'user_action',
  unknown_checkpoint: 'fix_input',
  unknown_sealed_diff: 'fix_input',
} as const satisfies ErrorTable;
