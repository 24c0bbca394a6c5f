import { FollowUp, continuation, firstThatFit, listCheckpoints } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { CheckpointFields, fieldsOf } from '../checkpoint-fields.js';

const Listed = CheckpointFields.omit({ note: true, validation: true, head: true });

const spec = defineTool({
  name: 'list_workspace_checkpoints',
  aliases: ['workspace_checkpoint_list'],
  description: "List the project's checkpoints, newest first.",
  category: 'checkpoints',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ limit: clamped(1, 100).default(20), offset: rare(z.int().min(0).default(0)) }),
  output: z.object({ checkpoints: z.array(Listed), total: z.int().optional(), continuation: FollowUp.optional() }),
});

const FRAME_BYTES = 600;

@Tool(spec)
export class ListWorkspaceCheckpoints {
  constructor(private readonly hub: RunnerHub) {}

  async run({ limit, offset }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const found = await this.hub.call(call.project, listCheckpoints, { limit, offset }, call.signal);
    const listed = found.checkpoints.map((checkpoint) => Listed.parse(fieldsOf(checkpoint)));
    const checkpoints = firstThatFit(listed, call.maxResultBytes - FRAME_BYTES);
    const next = offset + checkpoints.length;
    if (next >= found.total) return { checkpoints };
    return {
      checkpoints,
      total: found.total,
      continuation: continuation(spec.name, { ...call.selector, limit, offset: next }),
    };
  }
}
