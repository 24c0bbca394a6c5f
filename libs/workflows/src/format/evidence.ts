/** The fields of `session_evidence`, as they stand in a session that has done nothing. docs/workflow-format.md explains them. */
export const NO_EVIDENCE = {
  tests_passed: false,
  tests_failed: false,
  checks_passed: false,
  checks_changed: false,
  tests_changed: false,
  reviewed: false,
  ready_for_review: false,
  changed_files: 0,
};

export type EvidenceFacts = typeof NO_EVIDENCE;
