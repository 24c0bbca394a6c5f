import { Module } from '@nestjs/common';
import { JobsModule } from '../jobs/jobs.module.js';
import { MasksModule } from '../programs/masks/masks.module.js';
import { ProjectsModule } from '../projects/projects.module.js';
import { SnapshotsModule } from '../snapshots/snapshots.module.js';
import { ChecksHandler } from './checks.handler.js';
import { Planner } from './planner.js';

@Module({ imports: [MasksModule, ProjectsModule, JobsModule, SnapshotsModule], providers: [Planner, ChecksHandler] })
export class ValidationModule {}
