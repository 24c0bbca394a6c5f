$schema: ../../schemas/workflow.schema.json
id: fix-bug
title: Fix a bug
version: 1.0.0
description: Show the bug with a failing test, fix its cause, and prove the fix.
initialActivity: reproduce
variables:
  - { name: unreproduced_reason, type: string, defaultValue: '' }
  - { name: root_cause, type: string }
  - { name: unproven_reason, type: string, defaultValue: '' }
  - { name: proof_waived, type: boolean, defaultValue: false }
activities:
  - farhand/08-prove.yaml
