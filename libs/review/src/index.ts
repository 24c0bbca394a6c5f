export { Acceptance, type ReviewCall } from './decisions/acceptance.js';
export type { Decision } from './decisions/decision.entity.js';
export { Decisions } from './decisions/decisions.js';
export { Reviewers, type Work, requireReviewer, workOf } from './decisions/reviewers.js';
export { type ReviewAssessment, ReviewEvidence } from './review-evidence.js';
export { ReviewModule } from './review.module.js';
export { type Seal, SealedDiffs } from './sealed-diffs.js';
export { SessionLeaks } from './session-leaks.js';
