$schema: ../../schemas/workflow.schema.json
id: build-feature
title: Build a feature
version: 1.0.0
description: Agree on a plan, build it task by task, prove it, and have a person sign it off.
initialActivity: plan
variables:
  - { name: unproven_reason, type: string, defaultValue: '' }
  - { name: proof_waived, type: boolean, defaultValue: false }
graph:
  plan: { agreed: build, revise: plan }
  build: { built: prove }
  change: { changed: prove }
  prove: { sign-off: sign-off, change: change }
  sign-off: { accepted: __terminal__, rework: change }
activities:
  - farhand/08-prove.yaml
