import { ApprovalsModule } from '@farhand/approvals';
import { ExtensionsModule } from '@farhand/extensions';
import { GoalsModule } from '@farhand/goals';
import { JobsModule } from '@farhand/jobs';
import { ProjectsModule } from '@farhand/projects';
import { ReviewModule } from '@farhand/review';
import { RunnersModule } from '@farhand/runners';
import { SessionsModule } from '@farhand/sessions';
import { ValidationModule } from '@farhand/validation';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { StartCodingTask } from './compat/start-coding-task.tool.js';
import { Handoffs } from './finishing/handoffs.js';
import { OutputReceipt } from './finishing/output-receipt.entity.js';
import { OutputReceipts } from './finishing/output-receipts.js';
import { RevisionMaker } from './finishing/revision-maker.js';
import { Standings } from './finishing/standing.js';
import { WorkResults } from './finishing/work-results.js';
import { RuleFiles } from './opening/rule-files.js';
import { SessionOpener } from './opening/session-opener.js';
import { WorktreeSetup } from './opening/worktree-setup.js';
import { FinishCodingTask } from './tools/finish-coding-task.tool.js';
import { ReadSessionHandoff } from './tools/read-session-handoff.tool.js';
import { RemoveWorktree } from './tools/remove-worktree.tool.js';
import { WorkOnProject } from './tools/work-on-project.tool.js';

@Module({
  imports: [
    TypeOrmModule.forFeature([OutputReceipt]),
    ApprovalsModule,
    ExtensionsModule,
    GoalsModule,
    JobsModule,
    ProjectsModule,
    ReviewModule,
    RunnersModule,
    SessionsModule,
    ValidationModule,
  ],
  exports: [OutputReceipts, RevisionMaker, Standings, WorkResults],
  providers: [
    SessionOpener,
    RuleFiles,
    WorktreeSetup,
    Standings,
    OutputReceipts,
    Handoffs,
    RevisionMaker,
    WorkResults,
    WorkOnProject,
    StartCodingTask,
    RemoveWorktree,
    FinishCodingTask,
    ReadSessionHandoff,
  ],
})
export class SessionLifecycleModule {}
