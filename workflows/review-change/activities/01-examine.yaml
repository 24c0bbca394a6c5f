id: examine
version: 1.0.0
name: Examine the change
variables:
  writes:
    - { name: review_findings, type: array, defaultValue: [] }
    - { name: untested_reason, type: string, defaultValue: '' }
steps:
  - kind: technique
    technique: find-faults
  - kind: technique
    technique: try-tests
    actions:
      - action: validate
        target: untested_reason || session_evidence.tests_passed || session_evidence.tests_failed
        message: Run the tests with project_validate. If they cannot run, report untested_reason.
exits:
  - id: examined
