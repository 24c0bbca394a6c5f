import { Module } from '@nestjs/common';
import { JobsModule } from '../jobs/jobs.module.js';
import { ProjectsModule } from '../projects/projects.module.js';
import { CreateWorktreeHandler } from './create-worktree.handler.js';
import { RemoveWorktreeHandler } from './remove-worktree.handler.js';

@Module({
  imports: [JobsModule, ProjectsModule],
  providers: [CreateWorktreeHandler, RemoveWorktreeHandler],
  exports: [RemoveWorktreeHandler],
})
export class WorktreesModule {}
