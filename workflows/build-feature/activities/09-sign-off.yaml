id: sign-off
version: 1.0.0
name: Sign off
variables:
  reads: [plan_summary, proof_waived]
steps:
  - kind: checkpoint
    id: accept-feature
    answeredBy: person
    message: 'Accept this feature? {plan_summary}'
    options:
      - { id: accept, label: Accept }
      - { id: rework, label: Send it back, effect: { exit: rework } }
exits:
  - { id: accepted, when: session_evidence.tests_passed == true || proof_waived == true, isDefault: true }
  - { id: rework, immediate: true }
