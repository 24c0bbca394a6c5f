id: plan
version: 1.0.0
name: Plan
steps:
  - kind: technique
    technique: draft-plan
  - kind: checkpoint
    id: agree-plan
    message: 'Build it this way? {plan_summary}'
    options:
      - { id: agree, label: Build it }
      - { id: revise, label: Revise the plan, effect: { transitionTo: plan } }
transitions:
  - to: build
