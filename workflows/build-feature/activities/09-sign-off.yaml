id: sign-off
version: 1.0.0
name: Sign off
steps:
  - kind: checkpoint
    id: accept-feature
    answeredBy: person
    message: 'Accept this feature? {plan_summary}'
    options:
      - { id: accept, label: Accept }
      - { id: rework, label: Send it back, effect: { transitionTo: change } }
transitions:
  - to: __terminal__
    condition:
      type: or
      conditions:
        - { type: simple, variable: session_evidence.tests_passed, operator: ==, value: true }
        - { type: simple, variable: proof_waived, operator: ==, value: true }
