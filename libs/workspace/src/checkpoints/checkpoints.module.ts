import { RunnersModule } from '@farhand/runners';
import { Module } from '@nestjs/common';
import { CreateWorkspaceCheckpoint } from './tools/create-workspace-checkpoint.tool.js';
import { DeleteWorkspaceCheckpoint } from './tools/delete-workspace-checkpoint.tool.js';
import { ListWorkspaceCheckpoints } from './tools/list-workspace-checkpoints.tool.js';
import { ReadWorkspaceCheckpoint } from './tools/read-workspace-checkpoint.tool.js';
import { RestoreWorkspaceCheckpoint } from './tools/restore-workspace-checkpoint.tool.js';

@Module({
  imports: [RunnersModule],
  providers: [
    CreateWorkspaceCheckpoint,
    ListWorkspaceCheckpoints,
    ReadWorkspaceCheckpoint,
    RestoreWorkspaceCheckpoint,
    DeleteWorkspaceCheckpoint,
  ],
})
export class CheckpointsModule {}
