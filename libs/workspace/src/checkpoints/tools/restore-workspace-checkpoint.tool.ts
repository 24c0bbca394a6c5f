import { SkippedFile, firstThatFit, restoreCheckpoint, unlessEmpty } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { ConfirmedCheckpoint, newCheckpointId, requireConfirmation } from '../checkpoint-fields.js';

const spec = defineTool({
  name: 'restore_workspace_checkpoint',
  aliases: ['workspace_checkpoint_restore'],
  description:
    'Put the working files back as a checkpoint has them, all or nothing. First saves the present ones as a new checkpoint. Leaves ignored files, secrets and Git alone.',
  category: 'checkpoints',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: ConfirmedCheckpoint,
  output: z.object({
    changed: z.boolean(),
    written: z.int().optional(),
    deleted: z.int().optional(),
    /** Restoring this one undoes the restore. */
    saved_checkpoint_id: z.string().optional(),
    skipped: z.array(SkippedFile).optional(),
    skipped_omitted: z.int().optional(),
    warning: z.string().optional(),
  }),
  subject: ({ checkpoint_id }) => checkpoint_id,
});

const FRAME_BYTES = 600;

@Tool(spec)
export class RestoreWorkspaceCheckpoint {
  constructor(private readonly hub: RunnerHub) {}

  async run({ checkpoint_id: id, confirm }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    requireConfirmation(confirm, "A restore takes back everyone's changes since the checkpoint.");
    const saveAs = newCheckpointId(call);
    const restored = await this.hub.call(call.project, restoreCheckpoint, { id, saveAs }, call.signal);
    const changed = restored.written + restored.deleted > 0;
    const skipped = firstThatFit(restored.skipped, call.maxResultBytes - FRAME_BYTES);
    return {
      changed,
      written: restored.written || undefined,
      deleted: restored.deleted || undefined,
      saved_checkpoint_id: changed ? saveAs : undefined,
      skipped: unlessEmpty(skipped),
      skipped_omitted: restored.totalSkipped - skipped.length || undefined,
      warning: restored.headMoved ? 'HEAD has moved since the checkpoint, and stays where it is.' : undefined,
    };
  }
}
