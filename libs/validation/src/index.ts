export { NeededCheck, type ValidationAssessment, type ValidationReason } from './assessment.js';
export { ValidationSummary } from './summary.js';
export { ValidationEvidence } from './validation-evidence.js';
export { ValidationModule } from './validation.module.js';
