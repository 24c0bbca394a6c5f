$schema: ../../schemas/workflow.schema.json
id: fix-bug
title: Fix a bug
version: 1.0.0
description: Show the bug with a failing test, fix its cause, and prove the fix.
initialActivity: reproduce
variables:
  - { name: unproven_reason, type: string, defaultValue: '' }
  - { name: proof_waived, type: boolean, defaultValue: false }
graph:
  reproduce: { go-on: change, stopped: __terminal__ }
  change: { changed: prove }
  prove: { sign-off: sign-off, change: change }
  sign-off: { reported: __terminal__ }
activities:
  - farhand/08-prove.yaml
