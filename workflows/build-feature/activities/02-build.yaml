id: build
version: 1.0.0
name: Build
variables:
  reads: [planned_tasks]
steps:
  - kind: loop
    id: each-task
    loopType: forEach
    variable: current_task
    over: planned_tasks
    maxIterations: 12
    steps:
      - kind: technique
        technique: build-task
exits:
  - id: built
