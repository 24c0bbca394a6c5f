import { Module } from '@nestjs/common';
import { ProcessesModule } from '../processes/processes.module.js';
import { CreateWorktreeHandler } from './create-worktree.handler.js';
import { RemoveWorktreeHandler } from './remove-worktree.handler.js';

@Module({ imports: [ProcessesModule], providers: [CreateWorktreeHandler, RemoveWorktreeHandler] })
export class WorktreesModule {}
