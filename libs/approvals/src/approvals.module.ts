import { IdentityModule } from '@farhand/identity';
import { JobsModule } from '@farhand/jobs';
import { PoliciesModule } from '@farhand/policies';
import { ProjectsModule } from '@farhand/projects';
import { ReviewModule } from '@farhand/review';
import { RunnersModule } from '@farhand/runners';
import { SessionsModule } from '@farhand/sessions';
import { CallGate, ToolingModule } from '@farhand/tooling';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AccessRequests } from './access/access-requests.js';
import { RequestAccess } from './access/request-access.tool.js';
import { Approval } from './approval.entity.js';
import { Approvals } from './approvals.js';
import { ApprovedCalls } from './approved-calls.js';
import { PolicyGate } from './policy-gate.js';
import { WaitForApproval } from './wait-for-approval.tool.js';
import { Announcements } from './webhooks/announcements.js';
import { WebhookSender } from './webhooks/webhook-sender.js';
import { Delivery } from './webhooks/delivery.entity.js';
import { Webhook } from './webhooks/webhook.entity.js';
import { Webhooks } from './webhooks/webhooks.js';

const SERVICES = [AccessRequests, Approvals, ApprovedCalls, Webhooks];

@Module({
  imports: [
    TypeOrmModule.forFeature([Approval, Webhook, Delivery]),
    IdentityModule,
    JobsModule,
    PoliciesModule,
    ProjectsModule,
    ReviewModule,
    RunnersModule,
    SessionsModule,
    ToolingModule,
  ],
  providers: [
    ...SERVICES,
    Announcements,
    WebhookSender,
    RequestAccess,
    WaitForApproval,
    { provide: CallGate, useClass: PolicyGate },
  ],
  exports: SERVICES,
})
export class ApprovalsModule {}
