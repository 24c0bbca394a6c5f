import { Module } from '@nestjs/common';
import { ConnectionModule } from '../connection/connection.module.js';
import { JobsModule } from '../jobs/jobs.module.js';
import { ProgramsModule } from '../programs/programs.module.js';
import { ProjectsModule } from '../projects/projects.module.js';
import { SnapshotsModule } from '../snapshots/snapshots.module.js';
import { WorktreesModule } from '../worktrees/worktrees.module.js';
import { HistoryExpiry } from './history-expiry.js';
import { Housekeeper } from './housekeeper.js';
import { LeftoverExpiry } from './leftover-expiry.js';
import { Notices } from './notices.js';
import { SandboxExpiry } from './sandbox-expiry.js';
import { StorageHandler } from './storage.handler.js';
import { Trash } from './trash.js';
import { WorktreeExpiry } from './worktree-expiry.js';

@Module({
  imports: [ConnectionModule, JobsModule, ProgramsModule, ProjectsModule, SnapshotsModule, WorktreesModule],
  providers: [
    HistoryExpiry,
    Housekeeper,
    LeftoverExpiry,
    Notices,
    SandboxExpiry,
    StorageHandler,
    Trash,
    WorktreeExpiry,
  ],
})
export class StorageModule {}
