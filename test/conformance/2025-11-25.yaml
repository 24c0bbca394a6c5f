# The scenarios that Farhand does not pass, and why. One that starts to pass fails the run until it is taken out.
server:
  # These call the suite's fixture tools, or read its fixture resources.
  - tools-call-image
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content
  - tools-call-with-logging
  - tools-call-with-progress
  - tools-call-sampling
  - tools-call-elicitation
  - json-schema-2020-12
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - resources-read-text
  - resources-read-binary
  - resources-templates-read

  # Optional capabilities that Farhand does not declare.
  - logging-set-level
  - completion-complete
  - resources-subscribe
  - resources-unsubscribe
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image

  # These warn that there is no MCP session id. Farhand gives none, so that any replica can serve any request.
  - server-sse-polling
  - server-sse-multiple-streams
