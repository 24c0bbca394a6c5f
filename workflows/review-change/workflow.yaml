$schema: ../../schemas/workflow.schema.json
id: review-change
title: Review a change
version: 1.0.0
description: Read a change, run its tests, and report findings, without editing anything.
initialActivity: examine
rules:
  universal:
    - Edit nothing. Say what should change instead.
graph:
  examine: { examined: report }
  report: { reported: __terminal__ }
