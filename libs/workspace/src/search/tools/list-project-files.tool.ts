import { FolderEntry, FollowUp, continuation, firstThatFit, jsonBytes, listFolder } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { StartPath } from '../query.js';

const CONTINUATION_BYTES = 400;

const spec = defineTool({
  name: 'list_project_files',
  description: 'List one folder (default: the root), gitignored entries included.',
  category: 'files',
  listing: 'default',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    path: StartPath,
    limit: rare(clamped(1, 500).optional()),
    offset: z.int().min(0).optional(),
  }),
  output: z.object({
    entries: z.array(FolderEntry),
    next_offset: z.int().optional(),
    suggested_call: FollowUp.optional(),
  }),
  subject: ({ path }) => path || '.',
});

@Tool(spec)
export class ListProjectFiles {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { path, offset = 0, limit = 200 } = input;
    const listed = await this.hub.call(call.project, listFolder, { path: path || '.', offset, limit }, call.signal);
    const entries = firstThatFit(listed.entries, call.maxResultBytes - jsonBytes(input) - CONTINUATION_BYTES);
    if (!listed.more && entries.length === listed.entries.length) return { entries };
    const next = offset + entries.length;
    return {
      entries,
      next_offset: next,
      suggested_call: continuation(spec.name, { ...call.selector, ...input, offset: next }),
    };
  }
}
