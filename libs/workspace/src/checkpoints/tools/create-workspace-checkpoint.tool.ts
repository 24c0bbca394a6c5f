import { CheckpointNotes, createCheckpoint } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { newCheckpointId } from '../checkpoint-fields.js';

const spec = defineTool({
  name: 'create_workspace_checkpoint',
  aliases: ['workspace_checkpoint_create'],
  description:
    'Save the working files, untracked ones included, so that they can be restored. Leaves out secret and ignored files, and does not touch Git.',
  category: 'checkpoints',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'record',
  target: 'project',
  // A checkpoint is never evicted, so it takes the runner's disk for good.
  role: 'developer',
  resumable: true,
  input: z.strictObject({
    ...CheckpointNotes.shape,
    include_untracked: rare(z.boolean().optional().describe('Has no effect: untracked files are always saved.')),
  }),
  output: z.object({ checkpoint_id: z.string() }),
  subject: ({ title = '' }) => title,
});

@Tool(spec)
export class CreateWorkspaceCheckpoint {
  constructor(private readonly hub: RunnerHub) {}

  async run({ include_untracked, ...notes }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { id } = await this.hub.call(
      call.project,
      createCheckpoint,
      { ...notes, id: newCheckpointId(call) },
      call.signal,
    );
    return { checkpoint_id: id };
  }
}
