import { Module } from '@nestjs/common';
import { Baselines } from './baselines.js';
import { SnapshotStore } from './snapshot-store.js';

@Module({ providers: [SnapshotStore, Baselines], exports: [SnapshotStore, Baselines] })
export class SnapshotsModule {}
