import { Module } from '@nestjs/common';
import { EditsModule } from '../edits/edits.module.js';
import { Baselines } from './baselines.js';
import { CheckpointsHandler } from './checkpoints.handler.js';
import { FindFilesHandler } from './find-files.handler.js';
import { SnapshotStore } from './snapshot-store.js';

@Module({
  imports: [EditsModule],
  providers: [SnapshotStore, Baselines, CheckpointsHandler, FindFilesHandler],
  exports: [SnapshotStore, Baselines],
})
export class SnapshotsModule {}
