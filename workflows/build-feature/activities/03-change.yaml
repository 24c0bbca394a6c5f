id: change
version: 1.0.0
name: Rework
steps:
  - kind: action
    id: rework
    actions:
      - action: message
        message: The work was sent back. Ask the user what to change, and change it.
exits:
  - id: changed
