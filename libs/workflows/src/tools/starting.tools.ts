import { DomainError } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { basename } from 'node:path';
import { z } from 'zod';
import { lookUp } from '../conditions/expression.js';
import { CHILD_RUN, EVIDENCE, META } from '../definitions/model.js';
import type { Turn } from '../engine/turn.js';
import { decidedByPeople } from '../engine/variables.js';
import { Definitions } from '../runs/definitions.js';
import { RunHost } from '../runs/run-host.js';
import { RunStarter } from '../runs/run-starter.js';
import { RUN_STATUSES } from '../runs/run.entity.js';
import { Runs, remarksOf } from '../runs/runs.js';
import { IN_SUITE, Name, Remarked, Slug, session_index, startArguments } from './declaration.js';

const MAX_CHILDREN = 500;

const Started = Remarked.extend({
  session_index: z.string(),
  workflow: z.object({
    id: z.string(),
    title: z.string(),
    version: z.string(),
    initialActivity: z.string().optional(),
  }),
  planning_slug: z.string().optional(),
  planning_folder_path: z.string().optional(),
  repo: z.string().optional(),
  repo_unbound: z.literal(true).optional(),
  resumed: z.literal(true).optional(),
  status: z.enum(RUN_STATUSES).optional(),
  current_activity: z.string().optional(),
  note: z.string().optional(),
});

function describeStart(turn: Turn, resumed: boolean): z.input<typeof Started> {
  const { run, state, workflow } = turn;
  const isHomeless = run.slug !== null && state.planningFolder === undefined;
  return {
    session_index: run.id,
    workflow: { ...workflow.definition, id: workflow.id },
    planning_slug: run.slug ?? undefined,
    planning_folder_path: state.planningFolder,
    repo: state.repo,
    repo_unbound: state.repo === undefined || undefined,
    ...(resumed && { resumed, status: run.status, current_activity: state.visit?.activity }),
    note: isHomeless ? 'This run has no planning folder. For one, give start_session a project.' : undefined,
    ...remarksOf(turn),
  };
}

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
    const named = there.filter(({ workflowId }) => workflowId === (workflow_id ?? workflowId));
    const known = named.find(({ parentId }) => parentId === null) ?? named[0];
    if (known) return describeStart(await this.starter.resume(known, start), true);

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

const dispatchChild = defineTool({
  ...IN_SUITE,
  name: 'dispatch_child',
  description:
    "Start another workflow as this run's child, or resume it by planning_slug. It gets the variables that the activity's trigger passes. When it completes, this run's next result has its report.",
  effect: 'create',
  input: z.strictObject({ session_index, workflow_id: Name, planning_slug: Slug.optional(), ...startArguments }),
  output: Started,
});

@Tool(dispatchChild)
export class DispatchChild {
  constructor(
    private readonly runs: Runs,
    private readonly starter: RunStarter,
    private readonly definitions: Definitions,
    private readonly host: RunHost,
  ) {}

  async run(input: Input<typeof dispatchChild>, call: ToolCall): Promise<Output<typeof dispatchChild>> {
    const { workflow_id: workflowId, planning_slug } = input;
    const parent = await this.runs.own(call, input.session_index);
    if (parent.state.children.length >= MAX_CHILDREN)
      throw new DomainError('too_large', `A run has at most ${MAX_CHILDREN} children.`, 'Start another run.');
    const place = await this.host.placeOfRun(parent, call);
    const offered = await this.definitions.pinnedFor(parent);
    const start = {
      place,
      offered,
      parent,
      agentId: input.agent_id,
      contextMode: input.context_mode,
      repo: input.repo,
    };

    const there = planning_slug === undefined ? [] : await this.starter.bySlug(call, place, planning_slug);
    const known = there.find(
      (run) =>
        run.workflowId === workflowId && run.id !== parent.id && run.parentId !== null && isResumable(run, parent),
    );
    const { variables, visit } = parent.state;
    const triggers =
      offered.library.workflow(parent.workflowId).activities.get(visit?.activity ?? '')?.definition.triggers ?? [];
    // What a person decides in the child cannot be decided for them by passing it in.
    const kept = new Set([...decidedByPeople(offered.library.workflow(workflowId)), EVIDENCE, CHILD_RUN]);
    const names = triggers
      .filter(({ workflow }) => workflow === workflowId)
      .flatMap(({ passContext = [] }) => passContext);
    const passed = ['user_request', ...names].filter(
      (name) => !kept.has(name) && lookUp(variables, name) !== undefined,
    );
    const child = known
      ? await this.starter.resume(known, start)
      : await this.starter.start(call, {
          ...start,
          workflowId,
          slug: planning_slug ?? (parent.slug === null || undefined),
          passed: Object.fromEntries(passed.map((name) => [name, lookUp(variables, name)])),
        });

    const remarks = await this.runs.actOn(call, parent, { tool: dispatchChild.name }, (turn) => {
      const { run, state } = turn;
      run.slug ??= child.run.slug;
      state.planningFolder ??= child.state.planningFolder;
      if (state.children.some(({ index }) => index === child.run.id)) return {};
      state.children.push({ index: child.run.id, workflow: workflowId, reported: false });
      turn.record('child_started', { child: child.run.id, workflow: workflowId });
      return {};
    });
    return { ...describeStart(child, known !== undefined), children_completed: remarks.children_completed };
  }
}

/** A parent that dispatches the same workflow again after it has completed wants another run of it. */
function isResumable(child: Turn['run'], parent: Turn['run']): boolean {
  return child.parentId !== parent.id || child.status !== 'completed';
}
