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
  branches_ready: false,
};

/** What a session shows by itself. The run adds what it knows of its branches. */
export type EvidenceFacts = Omit<typeof NO_EVIDENCE, 'branches_ready'>;
