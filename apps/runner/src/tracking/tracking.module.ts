import { Module } from '@nestjs/common';
import { EditsModule } from '../edits/edits.module.js';
import { ProjectsModule } from '../projects/projects.module.js';
import { SnapshotsModule } from '../snapshots/snapshots.module.js';
import { CommandTracker } from './command-tracker.js';

@Module({
  imports: [EditsModule, ProjectsModule, SnapshotsModule],
  providers: [CommandTracker],
  exports: [CommandTracker],
})
export class TrackingModule {}
