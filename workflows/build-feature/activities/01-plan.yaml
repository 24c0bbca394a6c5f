id: plan
version: 1.0.0
name: Plan
variables:
  writes:
    - { name: plan_summary, type: string }
    - { name: planned_tasks, type: array, required: true }
steps:
  - kind: technique
    technique: draft-plan
  - kind: checkpoint
    id: agree-plan
    message: 'Build it this way? {plan_summary}'
    options:
      - { id: agree, label: Build it }
      - { id: revise, label: Revise the plan, effect: { exit: revise } }
exits:
  - { id: agreed, isDefault: true }
  - { id: revise, immediate: true }
