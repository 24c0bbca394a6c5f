import { PoliciesModule } from '@farhand/policies';
import { ProjectsModule } from '@farhand/projects';
import { ReviewModule } from '@farhand/review';
import { RunnersModule } from '@farhand/runners';
import { SessionLifecycleModule, SessionWorkflows } from '@farhand/session-lifecycle';
import { SessionsModule } from '@farhand/sessions';
import { ToolingModule } from '@farhand/tooling';
import { ValidationModule } from '@farhand/validation';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { PinnedSource } from '../runs/pinned-source.entity.js';
import { RunHost } from '../runs/run-host.js';
import { WorkflowToolsModule } from '../workflow-tools.module.js';
import { BranchSessions } from './branch-sessions.js';
import { ProjectHost } from './project-host.js';
import { RunExpiry } from './run-expiry.js';
import { RunWork } from './run-work.js';
import { SessionRuns } from './session-runs.js';
import { WorkflowConsole } from './workflow-console.js';
import { WorkflowStep } from './workflow-step.tool.js';

const tools = WorkflowToolsModule.register({
  imports: [PoliciesModule, ProjectsModule, RunnersModule, SessionLifecycleModule, SessionsModule, ValidationModule],
  providers: [{ provide: RunHost, useClass: ProjectHost }],
});

/** Workflows on a server, joined to its projects, sessions and people. */
@Module({
  imports: [
    TypeOrmModule.forFeature([PinnedSource]),
    tools,
    ProjectsModule,
    ReviewModule,
    SessionsModule,
    ToolingModule,
  ],
  providers: [
    { provide: SessionWorkflows, useExisting: SessionRuns },
    BranchSessions,
    RunExpiry,
    RunWork,
    SessionRuns,
    WorkflowStep,
    WorkflowConsole,
  ],
  exports: [WorkflowConsole],
})
export class WorkflowsModule {}
