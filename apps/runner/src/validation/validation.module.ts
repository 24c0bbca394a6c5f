import { Module } from '@nestjs/common';
import { ProcessesModule } from '../processes/processes.module.js';
import { SnapshotsModule } from '../snapshots/snapshots.module.js';
import { ChecksHandler } from './checks.handler.js';
import { Planner } from './planner.js';

@Module({ imports: [ProcessesModule, SnapshotsModule], providers: [Planner, ChecksHandler] })
export class ValidationModule {}
