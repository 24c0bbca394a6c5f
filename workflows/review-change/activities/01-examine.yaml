id: examine
version: 1.0.0
name: Examine the change
steps:
  - kind: technique
    technique: find-faults
  - kind: technique
    technique: try-tests
    actions:
      - action: validate
        target: untested_reason || session_evidence.tests_passed || session_evidence.tests_failed
        message: Run the tests with project_validate. If they cannot run, report untested_reason.
transitions:
  - to: report
