id: report
version: 1.0.0
name: Report
variables:
  reads: [review_findings]
steps:
  - kind: technique
    technique: write-review
    actions:
      - action: validate
        target: session_evidence.changed_files == 0
        message: A review leaves the source as it found it. Take your edits back with undo_session_changes.
exits:
  - id: reported
