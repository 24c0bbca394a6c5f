id: change
version: 1.0.0
name: Fix the cause
steps:
  - kind: technique
    technique: fix-cause
transitions:
  - to: prove
