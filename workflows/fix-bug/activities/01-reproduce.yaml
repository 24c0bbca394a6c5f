id: reproduce
version: 1.0.0
name: Reproduce the bug
variables:
  writes:
    - { name: unreproduced_reason, type: string, defaultValue: '' }
steps:
  - kind: technique
    technique: write-failing-test
    actions:
      - action: validate
        target: unreproduced_reason || session_evidence.tests_failed
        message: Run a test that fails because of the bug. If none can show it, report unreproduced_reason.
  - kind: checkpoint
    id: unreproduced
    when: '!session_evidence.tests_failed'
    message: 'No test shows the bug: {unreproduced_reason}'
    options:
      - { id: go-on, label: Fix it anyway }
      - { id: stop, label: Stop here, effect: { exit: stopped } }
exits:
  - { id: go-on, isDefault: true }
  - { id: stopped, immediate: true }
