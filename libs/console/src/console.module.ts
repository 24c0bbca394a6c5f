import { ApprovalsModule } from '@farhand/approvals';
import { AuditModule } from '@farhand/audit';
import { GoalsModule } from '@farhand/goals';
import { IdentityModule } from '@farhand/identity';
import { JobsModule } from '@farhand/jobs';
import { PoliciesModule } from '@farhand/policies';
import { ProjectsModule } from '@farhand/projects';
import { ReviewModule } from '@farhand/review';
import { RunnersModule } from '@farhand/runners';
import { SessionLifecycleModule } from '@farhand/session-lifecycle';
import { SessionsModule } from '@farhand/sessions';
import { SignInModule } from '@farhand/sign-in';
import { ToolingModule } from '@farhand/tooling';
import { WorkflowsModule } from '@farhand/workflows';
import { Module } from '@nestjs/common';
import { ApprovalsController } from './approvals.controller.js';
import { Changes } from './changes.js';
import { DeliveryController } from './delivery.controller.js';
import { GrantsController } from './grants.controller.js';
import { HomeController } from './home.controller.js';
import { JobsController } from './jobs.controller.js';
import { LiveWorkController } from './live-work.controller.js';
import { PagesController } from './pages.controller.js';
import { PersonCalls } from './person-calls.js';
import { ProjectsController } from './projects.controller.js';
import { ReviewController } from './review.controller.js';
import { RevisionsController } from './revisions.controller.js';
import { Rows } from './rows.js';
import { SessionsController } from './sessions.controller.js';
import { WorkflowsController } from './workflows.controller.js';

/** The routes behind the console, for a signed-in person only. Its pages are in apps/web. */
@Module({
  imports: [
    ApprovalsModule,
    AuditModule,
    GoalsModule,
    IdentityModule,
    JobsModule,
    PoliciesModule,
    ProjectsModule,
    ReviewModule,
    RunnersModule,
    SessionLifecycleModule,
    SessionsModule,
    SignInModule,
    ToolingModule,
    WorkflowsModule,
  ],
  controllers: [
    PagesController,
    HomeController,
    ProjectsController,
    SessionsController,
    LiveWorkController,
    RevisionsController,
    ReviewController,
    DeliveryController,
    JobsController,
    ApprovalsController,
    GrantsController,
    WorkflowsController,
  ],
  providers: [Changes, PersonCalls, Rows],
})
export class ConsoleModule {}
