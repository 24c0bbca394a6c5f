$schema: ../../schemas/workflow.schema.json
id: build-feature
title: Build a feature
version: 1.0.0
description: Agree on a plan, build it task by task, prove it, and have a person sign it off.
initialActivity: plan
variables:
  - { name: plan_summary, type: string }
  - { name: planned_tasks, type: array, required: true }
  - { name: unproven_reason, type: string, defaultValue: '' }
  - { name: proof_waived, type: boolean, defaultValue: false }
activities:
  - farhand/08-prove.yaml
