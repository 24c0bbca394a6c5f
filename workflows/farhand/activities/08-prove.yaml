id: prove
version: 1.0.0
name: Prove the change
variables:
  writes:
    - { name: unproven_reason, type: string }
    - { name: proof_waived, type: boolean }
steps:
  - kind: technique
    technique: run-checks
    actions:
      - { action: set, target: proof_waived, value: false }
  - kind: technique
    technique: read-diff
    actions:
      - action: validate
        target: session_evidence.reviewed
        message: Read the whole diff with show_changes, after your last edit.
      - action: validate
        target: unproven_reason || (session_evidence.tests_passed && session_evidence.ready_for_review)
        message: Have the tests pass after your last edit. If they cannot prove this change, report unproven_reason.
  - kind: checkpoint
    id: waive-proof
    when: '!(session_evidence.tests_passed && session_evidence.ready_for_review)'
    answeredBy: person
    message: 'The tests do not prove this change. The agent says: {unproven_reason}'
    options:
      - id: waive
        label: Go on without proof
        effect: { setVariable: { proof_waived: true } }
      - id: refuse
        label: Make it provable
        effect: { exit: change }
# A workflow that has no graph can borrow this too: each exit then leads to the activity of its name.
exits:
  - { id: sign-off, isDefault: true }
  - { id: change, immediate: true }
