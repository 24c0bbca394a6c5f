id: sign-off
version: 1.0.0
name: Report
variables:
  reads: [root_cause, proof_waived]
steps:
  - kind: action
    id: report
    actions:
      - action: message
        message: 'Tell the user what you changed, which test shows it, and the cause: {root_cause}'
      - action: validate
        target: session_evidence.reviewed && (session_evidence.tests_passed || proof_waived)
exits:
  - id: reported
