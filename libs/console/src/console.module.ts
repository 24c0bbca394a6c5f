import { GoalsModule } from '@farhand/goals';
import { JobsModule } from '@farhand/jobs';
import { ReviewModule } from '@farhand/review';
import { SessionLifecycleModule } from '@farhand/session-lifecycle';
import { Module } from '@nestjs/common';
import { ApprovalsController } from './approvals.controller.js';
import { Changes } from './changes.js';
import { HomeController } from './home.controller.js';
import { JobsController } from './jobs.controller.js';
import { PagesController } from './pages.controller.js';
import { PersonCalls } from './person-calls.js';
import { ProjectsController } from './projects.controller.js';
import { ReviewController } from './review.controller.js';
import { Rows } from './rows.js';
import { SessionsController } from './sessions.controller.js';
import { WorkflowsController } from './workflows.controller.js';

/** The routes behind the console, for a signed-in person only. Its pages are in apps/web. */
@Module({
  imports: [SessionLifecycleModule, GoalsModule, JobsModule, ReviewModule],
  controllers: [
    PagesController,
    HomeController,
    ProjectsController,
    SessionsController,
    ReviewController,
    JobsController,
    ApprovalsController,
    WorkflowsController,
  ],
  providers: [Changes, PersonCalls, Rows],
})
export class ConsoleModule {}
