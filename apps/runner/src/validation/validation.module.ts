import { Module } from '@nestjs/common';
import { JobsModule } from '../jobs/jobs.module.js';
import { MasksModule } from '../programs/masks/masks.module.js';
import { ProjectsModule } from '../projects/projects.module.js';
import { SnapshotsModule } from '../snapshots/snapshots.module.js';
import { CheckSequel } from './check-sequel.js';
import { ChecksHandler } from './checks.handler.js';
import { RunStore } from './comparing/run-store.js';
import { Scopes } from './comparing/scope.js';
import { SessionJudge } from './comparing/session-judge.js';
import { Surroundings } from './comparing/surroundings.js';
import { Planner } from './planner.js';
import { SideBySideHandler } from './side-by-side.handler.js';
import { StagePlanner } from './stage-planner.js';

@Module({
  imports: [MasksModule, ProjectsModule, JobsModule, SnapshotsModule],
  providers: [
    CheckSequel,
    ChecksHandler,
    Planner,
    RunStore,
    Scopes,
    SessionJudge,
    SideBySideHandler,
    StagePlanner,
    Surroundings,
  ],
})
export class ValidationModule {}
