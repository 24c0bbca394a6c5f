id: change
version: 1.0.0
name: Fix the cause
variables:
  writes:
    - { name: root_cause, type: string }
steps:
  - kind: technique
    technique: fix-cause
exits:
  - id: changed
