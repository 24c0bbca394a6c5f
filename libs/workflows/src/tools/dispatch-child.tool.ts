import { DomainError } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { lookUp } from '../conditions/expression.js';
import type { Workflow } from '../definitions/model.js';
import { requireNoBranches } from '../engine/fans.js';
import type { Turn } from '../engine/turn.js';
import { decidedByPeople, keptByServer } from '../engine/variables.js';
import { Definitions } from '../runs/definitions.js';
import { RunHost } from '../runs/run-host.js';
import { RunStarter } from '../runs/run-starter.js';
import { Runs } from '../runs/runs.js';
import { IN_SUITE, Name, Slug, session_index, startArguments } from './declaration.js';
import { Started, describeStart } from './started.js';

const MAX_CHILDREN = 500;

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
    requireNoBranches(parent.state);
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
    const workflowOf = (id: string): Workflow => offered.libraryOf(id).workflow(id);
    const triggers = workflowOf(parent.workflowId).activities.get(visit?.activity ?? '')?.definition.triggers ?? [];
    // What a person decides in the child cannot be decided for them by passing it in.
    const kept = new Set([...decidedByPeople(workflowOf(workflowId)), ...keptByServer(workflowOf(workflowId))]);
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
