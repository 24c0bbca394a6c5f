import { installed } from '@farhand/protocol';
import { SessionLifecycleModule, SessionWorkflows } from '@farhand/session-lifecycle';
import { ValidationModule } from '@farhand/validation';
import { type DynamicModule, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { PinnedSource } from '../runs/pinned-source.entity.js';
import { RunHost, WorkflowOptions } from '../runs/run-host.js';
import { WorkflowToolsModule } from '../workflow-tools.module.js';
import { ProjectHost } from './project-host.js';
import { RunExpiry } from './run-expiry.js';
import { RunWork } from './run-work.js';
import { SessionRuns } from './session-runs.js';
import { WorkflowConsole } from './workflow-console.js';
import { WorkflowStep } from './workflow-step.tool.js';

/** Workflows on a server, joined to its projects, sessions and people. */
@Module({
  imports: [TypeOrmModule.forFeature([PinnedSource]), WorkflowToolsModule, SessionLifecycleModule, ValidationModule],
  providers: [
    { provide: RunHost, useClass: ProjectHost },
    { provide: SessionWorkflows, useExisting: SessionRuns },
    RunExpiry,
    RunWork,
    SessionRuns,
    WorkflowStep,
    WorkflowConsole,
  ],
  exports: [RunHost, SessionWorkflows, WorkflowConsole],
})
export class WorkflowsModule {
  static forRoot(options: Omit<WorkflowOptions, 'shippedRoot'>): DynamicModule {
    const providers = [{ provide: WorkflowOptions, useValue: { ...options, shippedRoot: installed('workflows') } }];
    return { module: WorkflowsModule, global: true, providers, exports: providers };
  }
}
