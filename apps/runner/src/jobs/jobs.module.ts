import { Module } from '@nestjs/common';
import { ConnectionModule } from '../connection/connection.module.js';
import { EditsModule } from '../edits/edits.module.js';
import { ProgramsModule } from '../programs/programs.module.js';
import { ProjectsModule } from '../projects/projects.module.js';
import { SnapshotsModule } from '../snapshots/snapshots.module.js';
import { TrackingModule } from '../tracking/tracking.module.js';
import { CodingAgentsHandler } from './coding-agents.handler.js';
import { GitPathsHandler } from './git-paths.handler.js';
import { GrantsHandler } from './grants.handler.js';
import { JobFiles } from './job-files.js';
import { JobGrants } from './job-grants.js';
import { JobHandlers } from './job-handlers.js';
import { JobInput } from './job-input.js';
import { JobLauncher } from './job-launcher.js';
import { JobQueue } from './job-queue.js';
import { JobRetention } from './job-retention.js';
import { JobStages } from './job-stages.js';
import { LaunchPlanner } from './launch-planner.js';
import { SourceProof } from './source-proof.js';
import { SupervisorLink } from './supervisor-link.js';
import { TranscriptHandler } from './transcript.handler.js';

@Module({
  imports: [ConnectionModule, EditsModule, ProgramsModule, ProjectsModule, SnapshotsModule, TrackingModule],
  providers: [
    CodingAgentsHandler,
    GitPathsHandler,
    GrantsHandler,
    JobFiles,
    JobGrants,
    JobHandlers,
    JobInput,
    JobLauncher,
    JobQueue,
    JobRetention,
    JobStages,
    LaunchPlanner,
    SourceProof,
    SupervisorLink,
    TranscriptHandler,
  ],
  exports: [JobFiles, JobLauncher, JobQueue, JobStages],
})
export class JobsModule {}
