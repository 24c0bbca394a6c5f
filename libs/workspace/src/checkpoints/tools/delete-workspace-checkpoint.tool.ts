import { deleteCheckpoint } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { ConfirmedCheckpoint, requireConfirmation } from '../checkpoint-fields.js';

const spec = defineTool({
  name: 'delete_workspace_checkpoint',
  aliases: ['workspace_checkpoint_delete'],
  description: 'Delete a checkpoint for good. The working files stay as they are.',
  category: 'checkpoints',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: ConfirmedCheckpoint,
  output: z.object({ deleted: z.literal(true) }),
  subject: ({ checkpoint_id }) => checkpoint_id,
});

@Tool(spec)
export class DeleteWorkspaceCheckpoint {
  constructor(private readonly hub: RunnerHub) {}

  async run({ checkpoint_id: id, confirm }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    requireConfirmation(confirm, 'A deleted checkpoint cannot be brought back.');
    await this.hub.call(call.project, deleteCheckpoint, { id }, call.signal);
    return { deleted: true };
  }
}
