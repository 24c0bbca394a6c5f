import { Module } from '@nestjs/common';
import { SnapshotsModule } from '../snapshots/snapshots.module.js';
import { CodingAgentsHandler } from './coding-agents.handler.js';
import { JobFiles } from './job-files.js';
import { JobHandlers } from './job-handlers.js';
import { JobInput } from './job-input.js';
import { JobLauncher } from './job-launcher.js';
import { JobQueue } from './job-queue.js';
import { JobRetention } from './job-retention.js';
import { LaunchPlanner } from './launch/launch-planner.js';
import { Sandbox } from './sandbox/sandbox.js';
import { SourceProof } from './source-proof.js';
import { SupervisorLink } from './supervisor-link.js';

@Module({
  imports: [SnapshotsModule],
  providers: [
    CodingAgentsHandler,
    JobFiles,
    JobHandlers,
    JobInput,
    JobLauncher,
    JobQueue,
    JobRetention,
    LaunchPlanner,
    Sandbox,
    SourceProof,
    SupervisorLink,
  ],
  exports: [JobFiles, JobLauncher, JobQueue, Sandbox],
})
export class ProcessesModule {}
