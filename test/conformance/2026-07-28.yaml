# The scenarios and checks that Farhand does not pass, and why. One that starts to pass fails the run until it is taken out.
server:
  # These call the suite's fixture tools, or read its fixture resources.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - tools-call-image
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content
  - tools-call-with-progress
  - json-schema-2020-12
  - http-custom-header-server-validation
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - input-required-result-basic-elicitation
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-request-state
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-missing-input-response
  - input-required-result-result-type
  - input-required-result-tampered-state
  - input-required-result-capability-check
  - input-required-result-validate-input

  # Optional capabilities that Farhand does not declare: completions and prompts.
  - completion-complete
  - caching:sep-2549-prompts-list-caching-hints
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - input-required-result-non-tool-request
