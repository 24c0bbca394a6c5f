import { Module } from '@nestjs/common';
import { CreateWorktreeHandler } from './create-worktree.handler.js';
import { RemoveWorktreeHandler } from './remove-worktree.handler.js';

@Module({ providers: [CreateWorktreeHandler, RemoveWorktreeHandler] })
export class WorktreesModule {}
