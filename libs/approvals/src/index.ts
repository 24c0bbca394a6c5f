export { AccessRequests } from './access/access-requests.js';
export { describeAccess } from './access/describe-access.js';
export type { Approval } from './approval.entity.js';
export { ApprovalsModule } from './approvals.module.js';
export { Approvals } from './approvals.js';
export { ApprovedCalls } from './approved-calls.js';
export { Webhooks } from './webhooks/webhooks.js';
export type { Webhook } from './webhooks/webhook.entity.js';
