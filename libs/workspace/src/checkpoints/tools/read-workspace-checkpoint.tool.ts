import { ChangeList, OpaqueId, firstThatFit, jsonBytes, readCheckpoint } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { CheckpointFields, fieldsOf } from '../checkpoint-fields.js';

const spec = defineTool({
  name: 'read_workspace_checkpoint',
  aliases: ['workspace_checkpoint_show'],
  description:
    'Describe a checkpoint. include_diff_stat lists what has changed since, which a restore would take back.',
  category: 'checkpoints',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ checkpoint_id: OpaqueId, include_diff_stat: z.boolean().default(false) }),
  output: CheckpointFields.extend({ changes_since: ChangeList.optional() }),
  subject: ({ checkpoint_id }) => checkpoint_id,
});

const FRAME_BYTES = 500;

@Tool(spec)
export class ReadWorkspaceCheckpoint {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const request = { id: input.checkpoint_id, withChanges: input.include_diff_stat };
    const { checkpoint, changesSince } = await this.hub.call(call.project, readCheckpoint, request, call.signal);
    const room = call.maxResultBytes - FRAME_BYTES - jsonBytes(checkpoint);
    const changes = changesSince && { ...changesSince, files: firstThatFit(changesSince.files, room) };
    return { ...fieldsOf(checkpoint), changes_since: changes };
  }
}
