import { DomainError } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { In, Not } from 'typeorm';
import { z } from 'zod';
import { lookUp } from '../conditions/expression.js';
import { reportOf } from '../runs/child-reports.js';
import { inFlight } from '../runs/position.js';
import { type EventType, RunEvent } from '../runs/run-event.entity.js';
import { RunState } from '../runs/run-state.js';
import { RunStore } from '../runs/run-store.js';
import type { WorkflowRun } from '../runs/run.entity.js';
import { Runs } from '../runs/runs.js';
import { costOf, viewUsage } from '../runs/usage.js';
import { AgentId, IN_SUITE, Name, Remarked, session_index } from './declaration.js';
import { describeEvents, describePosition } from './views.js';

const spec = defineTool({
  ...IN_SUITE,
  name: 'inspect_session',
  description:
    "One view of a run, or of its child at child_index. variable picks one variable, and agent_id one agent's history or usage.",
  effect: 'read',
  input: z.strictObject({
    session_index,
    view: z
      .enum(['summary', 'identity', 'variables', 'checkpoints', 'activities', 'history', 'children', 'usage'])
      .default('summary'),
    child_index: z.int().min(0).optional().describe('From 0, in the order of dispatch.'),
    variable: Name.optional(),
    agent_id: AgentId.optional(),
  }),
  output: Remarked.loose(),
});

@Tool(spec)
export class InspectSession {
  constructor(
    private readonly runs: Runs,
    private readonly store: RunStore,
  ) {}

  async run(input: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { run, ...remarks } = await this.runs.act(call, input.session_index, { tool: spec.name }, (turn) => ({
      run: turn.run,
    }));
    if (input.child_index === undefined) return { ...(await this.view(run, input)), ...remarks };
    const child = run.state.children[input.child_index];
    if (!child)
      throw new DomainError(
        'not_found',
        `The run has ${run.state.children.length} children.`,
        'child_index counts from 0.',
      );
    return { ...(await this.view(await this.runs.own(call, child.index), input)), ...remarks };
  }

  private async view(run: WorkflowRun, { view, variable, agent_id }: Input<typeof spec>): Promise<object> {
    const { state } = run;
    const eventsOf = async (types: EventType[], { except = false } = {}): ReturnType<RunStore['events']['find']> => {
      const where = { runId: run.id, type: except ? Not(In(types)) : In(types) };
      const events = await this.store.events.find({ where, order: { number: 'ASC' } });
      return events.filter(({ data }) => agent_id === undefined || data.agent_id === agent_id);
    };
    if (variable !== undefined) return { variable, value: lookUp(state.variables, variable) };
    switch (view) {
      case 'identity':
        return identityOf(run);
      case 'variables':
        return { variables: state.variables };
      case 'checkpoints':
        return {
          active_checkpoint: state.waiting?.id,
          ...describeEvents(await eventsOf(['checkpoint_answered']), 'responses'),
        };
      case 'activities':
        return {
          ...describePosition(run),
          ...{ skipped_activities: state.skipped, artifacts: state.artifacts, outcomes: state.outcomes ?? [] },
          ...progressMarks(
            state,
            await this.store.events.find({
              where: { runId: run.id, type: 'progress_published' },
              order: { number: 'ASC' },
            }),
          ),
        };
      case 'history':
        return describeEvents(await eventsOf(['call', 'usage'], { except: true }), 'history');
      case 'children':
        return { children: await this.childrenOf(run, true) };
      case 'usage':
        return this.usageOf(run, agent_id);
      case 'summary':
        return {
          ...identityOf(run),
          ...describePosition(run),
          variables: state.variables,
          children: await this.childrenOf(run, false),
        };
    }
  }

  private async usageOf(run: WorkflowRun, agentId: string | undefined): Promise<object> {
    const { children } = run.state;
    const indexes = In(children.map(({ index }) => index));
    const [events, childRuns, childReports] = await Promise.all([
      this.store.events.find({ where: { runId: run.id, type: Not('call') }, order: { number: 'ASC' } }),
      this.store.runs.find({ select: { id: true, status: true }, where: { id: indexes } }),
      this.store.events.findBy({ runId: indexes, type: 'usage' }),
    ]);
    return {
      ...viewUsage(run, events, agentId),
      children_outside_totals: children.map(({ index: sessionIndex, workflow: workflowId }, index) => ({
        ...{ index, sessionIndex, workflowId, status: childRuns.find(({ id }) => id === sessionIndex)?.status },
        ...costOf(childReports.filter(({ runId }) => runId === sessionIndex)),
      })),
    };
  }

  private async childrenOf({ state }: WorkflowRun, withReports: boolean): Promise<object[]> {
    const indexes = state.children.map(({ index }) => index);
    const children = await this.store.runs.findBy({ id: In(indexes) });
    return children
      .sort((a, b) => indexes.indexOf(a.id) - indexes.indexOf(b.id))
      .map((child) => ({
        ...(withReports ? reportOf(child) : { session_index: child.id, workflow: child.workflowId }),
        status: child.status,
        current_activity: inFlight(child.state).join(', ') || child.state.visit?.activity,
      }));
  }
}

function identityOf({ id, workflowId, version, slug, parentId, createdAt, state }: WorkflowRun): object {
  return {
    ...{ session_index: id, workflow_id: workflowId, workflow_version: version, parent: parentId ?? undefined },
    ...{ planning_slug: slug ?? undefined, planning_folder_path: state.planningFolder, repo: state.repo },
    ...{ agent_id: state.agentId, context_mode: state.contextMode, started_at: new Date(createdAt).toISOString() },
  };
}

/** The activities that were entered without their mark in the plan being published, and those of which nothing was said. */
function progressMarks({ path }: RunState, reports: RunEvent[]): object {
  const published = new Map(reports.map(({ data }) => [data.activity, data.published]));
  const entered = [...new Set(path.flat())];
  return {
    progress_mark_unpublished: entered.filter((id) => published.get(id) === false),
    progress_mark_unreported: entered.filter((id) => !published.has(id)),
  };
}
