export { Comparison, NeededCheck, type ValidationAssessment } from './assessment.js';
export { ValidationSummary } from './summary.js';
export { ValidationEvidence } from './validation-evidence.js';
export { ValidationModule } from './validation.module.js';
