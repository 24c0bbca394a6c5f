import { type Input, type Output, Tool, type ToolCall, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { TERMINAL, targetsOf } from '../definitions/model.js';
import { checkManifest } from '../engine/manifest.js';
import { moveTo } from '../engine/moving.js';
import { issueTraceToken } from '../engine/trace-tokens.js';
import type { Turn } from '../engine/turn.js';
import { reportVariables } from '../engine/variables.js';
import { RUN_STATUSES } from '../runs/run.entity.js';
import { Runs } from '../runs/runs.js';
import { AgentId, ContextTokens, IN_SUITE, Name, Remarked, Variables, session_index } from './declaration.js';

const MAX_ARTIFACTS = 500;
const Summary = z.string().max(4000);

const spec = defineTool({
  ...IN_SUITE,
  name: 'next_activity',
  description:
    'Report the activity just done and enter the next, or __terminal__ to end the run. Only a transition that holds on the reported variables is accepted, and only once the checkpoints are answered.',
  effect: 'record',
  input: z.strictObject({
    session_index,
    activity_id: Name,
    variables_changed: Variables.optional(),
    step_manifest: z
      .array(z.object({ step_id: Name, output: z.unknown().optional() }))
      .max(2000)
      .optional()
      .describe("In order, and a loop's steps once for each pass."),
    artifacts_produced: z
      .array(z.object({ id: Name, name: Name, path: z.string().max(4096).optional() }))
      .max(100)
      .optional(),
    transition_condition: Summary.optional(),
    activity_manifest: z
      .array(z.object({ activity_id: Name, outcome: Summary, transition_condition: Summary.optional() }))
      .max(200)
      .optional(),
    agent_id: AgentId.optional(),
    context_tokens: rare(ContextTokens.optional()),
    progress_published: rare(z.boolean().optional()),
  }),
  output: Remarked.extend({
    activity_id: z.string(),
    name: z.string().optional(),
    status: z.enum(RUN_STATUSES),
    resumed: z.literal(true).optional(),
    note: z.string().optional(),
    trace_token: z.string(),
  }),
});

@Tool(spec)
export class NextActivity {
  constructor(private readonly runs: Runs) {}

  run(input: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { activity_id, agent_id: agentId } = input;
    return this.runs.act(
      call,
      input.session_index,
      { tool: spec.name, agentId, locked: true, drives: true },
      (turn) => {
        takeReport(turn, input);
        const resumed = moveTo(turn, activity_id) === 'resumed' || undefined;
        const { status } = turn.run;
        const activity = turn.workflow.activities.get(activity_id);
        const isLast = activity && status !== 'completed' && targetsOf(activity).length === 0;
        return {
          ...{ activity_id, name: activity?.definition.name, status, resumed },
          note: isLast ? `When it is done, end the run with next_activity ${TERMINAL}.` : undefined,
          trace_token: issueTraceToken(turn, activity_id),
        };
      },
    );
  }
}

function takeReport(turn: Turn, input: Input<typeof spec>): void {
  const { state } = turn;
  const { step_manifest, artifacts_produced = [], activity_manifest, transition_condition, progress_published } = input;
  reportVariables(turn, input.variables_changed);
  const byName = new Map([...state.artifacts, ...artifacts_produced].map((artifact) => [artifact.name, artifact]));
  state.artifacts = [...byName.values()].slice(-MAX_ARTIFACTS);
  if (!state.visit || state.ended || !turn.workflow.activities.has(state.visit.activity)) return;

  if (step_manifest) checkManifest(turn, step_manifest);
  const unvisited = activity_manifest?.map(({ activity_id }) => activity_id).filter((id) => !state.path.includes(id));
  if (unvisited?.length)
    turn.warnings.push(`activity_manifest names activities that were never entered: ${unvisited.join(', ')}.`);
  turn.record('activity_reported', {
    steps: step_manifest?.map(({ step_id }) => step_id),
    artifacts: input.artifacts_produced?.map(({ name }) => name),
    outcome: activity_manifest?.findLast(({ activity_id }) => activity_id === state.visit?.activity)?.outcome,
    ...{ transition_condition, progress_published },
  });
}
