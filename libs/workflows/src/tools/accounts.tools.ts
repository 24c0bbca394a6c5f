import { DomainError } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { readTraceToken } from '../engine/trace-tokens.js';
import { RunStore } from '../runs/run-store.js';
import { Runs } from '../runs/runs.js';
import type { UsageReport } from '../runs/usage.js';
import { AgentId, IN_SUITE, Name, Remarked, session_index } from './declaration.js';
import { Position, describeEvents, describePosition } from './views.js';

const getStatus = defineTool({
  ...IN_SUITE,
  name: 'get_workflow_status',
  description: 'Whether a run is active, blocked at a checkpoint or completed; where it stands; its variables.',
  effect: 'read',
  input: z.strictObject({ session_index }),
  output: Remarked.extend({
    ...Position.shape,
    workflow: z.object({ id: z.string(), version: z.string() }),
    variables: z.record(z.string(), z.unknown()),
  }),
});

@Tool(getStatus)
export class GetWorkflowStatus {
  constructor(private readonly runs: Runs) {}

  run(input: Input<typeof getStatus>, call: ToolCall): Promise<Output<typeof getStatus>> {
    return this.runs.act(call, input.session_index, { tool: getStatus.name }, ({ run }) => ({
      ...describePosition(run),
      workflow: { id: run.workflowId, version: run.version },
      variables: run.state.variables,
    }));
  }
}

const recordUsage = defineTool({
  ...IN_SUITE,
  name: 'record_usage',
  description:
    "Note the tokens that an activity took. basis: whether the numbers are its own, or the agent's running total.",
  effect: 'record',
  input: z.strictObject({
    session_index,
    activity: Name,
    usage: z
      .record(Name, z.union([z.number().min(0), z.string().max(200), z.boolean(), z.null()]))
      .refine((usage) => Object.keys(usage).length <= 50, 'at most 50 fields'),
    basis: z.enum(['delta', 'cumulative']),
    agent_id: AgentId.optional(),
  }),
  output: Remarked.extend({ status: z.literal('recorded') }),
});

@Tool(recordUsage)
export class RecordUsage {
  constructor(private readonly runs: Runs) {}

  run(
    { session_index, activity, usage, basis, agent_id }: Input<typeof recordUsage>,
    call: ToolCall,
  ): Promise<Output<typeof recordUsage>> {
    return this.runs.act(call, session_index, { tool: recordUsage.name, agentId: agent_id }, (turn) => {
      if (!turn.workflow.activities.has(activity) && !turn.state.path.includes(activity))
        throw new DomainError(
          'invalid_arguments',
          `${turn.run.workflowId} has no activity ${JSON.stringify(activity)}.`,
          'Give its id.',
        );
      const report: UsageReport = { of: activity, usage, basis };
      turn.record('usage', { ...report, agent_id: agent_id ?? turn.state.agentId });
      return { status: 'recorded' as const };
    });
  }
}

const getTrace = defineTool({
  ...IN_SUITE,
  name: 'get_trace',
  description:
    "A run's calls, refused ones included: all, or those that next_activity's trace tokens cover. A token that the server did not sign is refused.",
  effect: 'read',
  input: z.strictObject({
    session_index,
    trace_tokens: z.array(z.string().max(2000)).max(500).optional(),
    agent_id: AgentId.optional(),
  }),
  output: Remarked.loose(),
});

@Tool(getTrace)
export class GetTrace {
  constructor(
    private readonly runs: Runs,
    private readonly store: RunStore,
  ) {}

  async run(
    { session_index, trace_tokens = [], agent_id }: Input<typeof getTrace>,
    call: ToolCall,
  ): Promise<Output<typeof getTrace>> {
    const { runId, spans, ...remarks } = await this.runs.act(
      call,
      session_index,
      { tool: getTrace.name, locked: true },
      ({ run }) => ({
        runId: run.id,
        spans: trace_tokens.map((token) => readTraceToken(run, token)),
      }),
    );
    const calls = (await this.store.events.find({ where: { runId, type: 'call' }, order: { number: 'ASC' } }))
      .filter(({ number }) => spans.length === 0 || spans.some(({ from, to }) => number >= from && number <= to))
      .filter(({ data }) => agent_id === undefined || data.agent_id === agent_id);
    return { ...describeEvents(calls, 'events'), ...remarks };
  }
}
