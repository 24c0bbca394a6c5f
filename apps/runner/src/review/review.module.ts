import { Module } from '@nestjs/common';
import { MasksModule } from '../programs/masks/masks.module.js';
import { SnapshotsModule } from '../snapshots/snapshots.module.js';
import { AcceptanceHandler } from './acceptance/acceptance.handler.js';
import { Comparisons } from './diffs/comparisons.js';
import { DiffHandler } from './diffs/diff.handler.js';
import { HygieneHandler } from './hygiene.handler.js';
import { LeaksHandler } from './leaks/leaks.handler.js';
import { SummaryHandler } from './summary.handler.js';

@Module({
  imports: [MasksModule, SnapshotsModule],
  providers: [SummaryHandler, HygieneHandler, LeaksHandler, Comparisons, DiffHandler, AcceptanceHandler],
})
export class ReviewModule {}
