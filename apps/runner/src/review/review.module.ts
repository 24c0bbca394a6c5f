import { Module } from '@nestjs/common';
import { MasksModule } from '../programs/masks/masks.module.js';
import { ProgramsModule } from '../programs/programs.module.js';
import { ProjectsModule } from '../projects/projects.module.js';
import { SnapshotsModule } from '../snapshots/snapshots.module.js';
import { DeliveryHandler } from './delivery/delivery.handler.js';
import { Remotes } from './delivery/remotes.js';
import { Comparisons } from './diffs/comparisons.js';
import { DiffHandler } from './diffs/diff.handler.js';
import { OutlineHandler } from './diffs/outline.handler.js';
import { HistoryHandler } from './history/history.handler.js';
import { HygieneHandler } from './hygiene.handler.js';
import { LeaksHandler } from './leaks/leaks.handler.js';
import { AcceptHandler } from './revisions/accept.handler.js';
import { KeptRevisions } from './revisions/kept-revisions.js';
import { SealHandler } from './revisions/seal.handler.js';
import { SummaryHandler } from './summary.handler.js';

@Module({
  imports: [MasksModule, ProgramsModule, ProjectsModule, SnapshotsModule],
  providers: [
    SummaryHandler,
    HistoryHandler,
    HygieneHandler,
    LeaksHandler,
    Comparisons,
    DiffHandler,
    OutlineHandler,
    KeptRevisions,
    SealHandler,
    AcceptHandler,
    Remotes,
    DeliveryHandler,
  ],
})
export class ReviewModule {}
