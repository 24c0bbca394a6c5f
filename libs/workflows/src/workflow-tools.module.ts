import { type DynamicModule, Module, type ModuleMetadata } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AgentContext } from './runs/agent-context.entity.js';
import { Definitions } from './runs/definitions.js';
import { PinnedSource } from './runs/pinned-source.entity.js';
import { RunEvent } from './runs/run-event.entity.js';
import { RunHost } from './runs/run-host.js';
import { RunStarter } from './runs/run-starter.js';
import { RunStore } from './runs/run-store.js';
import { WorkflowRun } from './runs/run.entity.js';
import { Runs } from './runs/runs.js';
import { GetTrace, GetWorkflowStatus, RecordUsage } from './tools/accounts.tools.js';
import { Catalogue, Discover, HealthCheck, ListWorkflows } from './tools/catalogue.tools.js';
import { PresentCheckpoint, RespondCheckpoint, ResumeCheckpoint, YieldCheckpoint } from './tools/checkpoint.tools.js';
import { Deliveries, GetActivity, GetResource, GetTechnique, GetWorkflow } from './tools/delivery.tools.js';
import { DispatchChild } from './tools/dispatch-child.tool.js';
import { InspectSession } from './tools/inspect-session.tool.js';
import { NextActivity } from './tools/next-activity.tool.js';
import { StartWorkflowSession } from './tools/start-session.tool.js';

const services = [Definitions, RunStore, Runs, RunStarter];

/** Runs, and workflow-server's tools. */
@Module({
  imports: [TypeOrmModule.forFeature([WorkflowRun, RunEvent, AgentContext, PinnedSource])],
  providers: [
    ...services,
    ...[Catalogue, Discover, ListWorkflows, HealthCheck],
    ...[StartWorkflowSession, DispatchChild, NextActivity],
    ...[Deliveries, GetWorkflow, GetActivity, GetTechnique, GetResource],
    ...[YieldCheckpoint, PresentCheckpoint, RespondCheckpoint, ResumeCheckpoint],
    ...[GetWorkflowStatus, InspectSession, RecordUsage, GetTrace],
  ],
  exports: services,
})
export class WorkflowToolsModule {
  /** `host` provides `RunHost`, and `WorkflowOptions` where no settings do. */
  static register(host: Pick<ModuleMetadata, 'imports' | 'providers'>): DynamicModule {
    return { module: WorkflowToolsModule, ...host, exports: [RunHost] };
  }
}
