import { DomainError, fitsShape, jsonBytes } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { readTraceToken } from '../engine/trace-tokens.js';
import { RunEvent } from '../runs/run-event.entity.js';
import { RunStore } from '../runs/run-store.js';
import { WorkflowRun } from '../runs/run.entity.js';
import { Runs } from '../runs/runs.js';
import { type UsageReport, numbersIn } from '../runs/usage.js';
import { AgentId, IN_SUITE, Name, Remarked, session_index } from './declaration.js';
import { Position, describePosition, latestOf } from './views.js';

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
      .record(Name, z.unknown())
      .refine((usage) => fitsShape(usage, { depth: 8 }) && jsonBytes(usage) <= 16_000, {
        error: 'at most 16 kB, nested 8 deep',
        abort: true,
      })
      .refine((usage) => numbersIn(usage).every(([, count]) => count >= 0), 'no count is negative'),
    basis: z.enum(['delta', 'cumulative']),
    agent_id: AgentId.optional(),
  }),
  output: Remarked.extend({
    status: z.literal('recorded'),
    activity: z.string(),
    session_index: z.string(),
    usage_events: z.int(),
  }),
});

@Tool(recordUsage)
export class RecordUsage {
  constructor(private readonly runs: Runs) {}

  run(
    { session_index, activity, usage, basis, agent_id }: Input<typeof recordUsage>,
    call: ToolCall,
  ): Promise<Output<typeof recordUsage>> {
    return this.runs.act(call, session_index, { tool: recordUsage.name, agentId: agent_id }, async (turn, manager) => {
      if (!turn.workflow.activities.has(activity) && !turn.state.path.flat().includes(activity))
        throw new DomainError(
          'invalid_arguments',
          `${turn.run.workflowId} has no activity ${JSON.stringify(activity)}.`,
          'Give its id.',
        );
      const report: UsageReport = { of: activity, usage, basis };
      turn.record('usage', { ...report });
      const earlier = await manager.countBy(RunEvent, { runId: turn.run.id, type: 'usage' });
      return { status: 'recorded' as const, activity, session_index: turn.run.id, usage_events: earlier + 1 };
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
    const { run, spans, ...remarks } = await this.runs.act(
      call,
      session_index,
      { tool: getTrace.name, locked: true },
      (turn) => ({
        run: turn.run,
        spans: trace_tokens.map((token) => readTraceToken(turn.run, token)),
      }),
    );
    const calls = (await this.store.events.find({ where: { runId: run.id, type: 'call' }, order: { number: 'ASC' } }))
      .filter(({ number }) => spans.length === 0 || spans.some(({ from, to }) => number >= from && number <= to))
      .filter(({ data }) => data.tool !== getTrace.name)
      .map((call) => describeCall(run, call))
      .filter(({ aid }) => agent_id === undefined || aid === agent_id);
    return {
      ...{ traceId: run.id, session_index: run.id, event_count: calls.length },
      ...(spans.length > 0 ? { source: 'tokens' } : { source: 'memory', tracing_enabled: true }),
      ...latestOf(calls, 'events'),
      ...remarks,
    };
  }
}

/** In workflow-server's short field names, which its definitions read. */
function describeCall(
  { id, workflowId, state }: WorkflowRun,
  { number, at, data }: RunEvent,
): { aid: string } & Record<string, unknown> {
  const { tool, ms = 0, error_kind, error, activity = '', agent_id = state.agentId, warnings } = data;
  return {
    ...{
      traceId: id,
      spanId: `${id}-${number}`,
      name: tool,
      ts: Math.floor(at / 1000),
      ms,
      s: error_kind ? 'error' : 'ok',
    },
    ...{ wf: workflowId, act: activity, aid: agent_id, err: error ?? error_kind, error_kind, vw: warnings },
  };
}
