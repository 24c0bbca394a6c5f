export { Comparison, NeededCheck, type ValidationAssessment } from './assessment.js';
export { ValidationSummary } from './summary.js';
export { ValidationEvidence } from './validation-evidence.js';
export { ValidationModule } from './validation.module.js';
export { CandidateChecks } from './candidate-checks.js';
export { Clearances } from './clearances.js';
