import { DomainError } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { basename } from 'node:path';
import { z } from 'zod';
import { META } from '../definitions/model.js';
import { Definitions } from '../runs/definitions.js';
import { RunHost } from '../runs/run-host.js';
import { RunStarter } from '../runs/run-starter.js';
import { IN_SUITE, Name, Slug, startArguments } from './declaration.js';
import { Started, describeStart } from './started.js';

const startSession = defineTool({
  ...IN_SUITE,
  name: 'start_session',
  description:
    'Start a run of a workflow, or resume the one in planning_folder. Pass its session_index from then on. With project, its planning folder is made there; with session_id, its gates can read that coding session.',
  effect: 'create',
  role: 'developer',
  target: 'optional',
  input: z.strictObject({
    workflow_id: Name.optional().describe('Default: meta.'),
    planning_folder: z.string().min(1).max(4096).optional().describe('Its last part is the slug.'),
    user_request: z.string().max(20_000).optional(),
    ...startArguments,
  }),
  output: Started,
});

@Tool(startSession)
export class StartWorkflowSession {
  constructor(
    private readonly starter: RunStarter,
    private readonly definitions: Definitions,
    private readonly host: RunHost,
  ) {}

  async run(input: Input<typeof startSession>, call: ToolCall): Promise<Output<typeof startSession>> {
    const { workflow_id, planning_folder } = input;
    const slug = planning_folder === undefined ? undefined : slugOf(planning_folder);
    const place = await this.host.placeOfCall(call, planning_folder);
    const offered = await this.definitions.offeredAt(place);
    const start = { place, offered, agentId: input.agent_id, contextMode: input.context_mode, repo: input.repo };

    const there = slug === undefined ? [] : await this.starter.bySlug(call, place, slug);
    // A folder holds one run and its children, so another workflow's id never starts a second run in it.
    const named = there.filter(({ workflowId }) => workflowId === workflow_id);
    const candidates = named.length > 0 ? named : there;
    const known = candidates.find(({ parentId }) => parentId === null) ?? candidates[0];
    if (known?.stepped) {
      const cause = `That folder is of a coding session's run of ${known.workflowId}.`;
      throw new DomainError('step_out_of_order', cause, 'Go on with workflow_step at /mcp, or name another folder.');
    }
    if (known) {
      const turn = await this.starter.resume(known, start);
      if (workflow_id !== undefined && workflow_id !== known.workflowId)
        turn.warnings.push(
          `That folder's run is of ${known.workflowId}, and was resumed. For ${workflow_id}, name another folder.`,
        );
      return describeStart(turn, true);
    }
    const workflowId = workflow_id ?? META;
    // A meta run is given a folder by its first child, once the work has a name.
    const folder = slug ?? (workflowId === META ? undefined : true);
    return describeStart(
      await this.starter.start(call, { ...start, workflowId, slug: folder, request: input.user_request }),
      false,
    );
  }
}

function slugOf(folder: string): string {
  const slug = Slug.safeParse(basename(folder));
  if (slug.success) return slug.data;
  throw new DomainError(
    'invalid_arguments',
    'planning_folder does not end in a usable name.',
    'End it in one such as 2026-03-01-fix-login.',
  );
}
