import { type Input, type Output, Tool, type ToolCall, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { MAX_BRANCHES, TERMINAL, activitiesOf } from '../definitions/model.js';
import { unlessEmpty } from '@farhand/protocol';
import { checkClaim, checkManifest } from '../engine/manifest.js';
import { chooseWay, follow } from '../engine/moving.js';
import type { Way } from '../engine/routing.js';
import { issueTraceToken } from '../engine/trace-tokens.js';
import { type Turn, branchesOutstanding } from '../engine/turn.js';
import { reportVariables } from '../engine/variables.js';
import { branchesInFlight, inFlight, stagesOf } from '../runs/position.js';
import { RunState } from '../runs/run-state.js';
import { RUN_STATUSES } from '../runs/run.entity.js';
import { Runs } from '../runs/runs.js';
import { AgentId, ContextTokens, IN_SUITE, Name, Remarked, Variables, session_index } from './declaration.js';

const MAX_ARTIFACTS = 500;
/** The graph has the rest of a fan over a list. */
const Member = z.looseObject({ activity: Name });
const Summary = z.string().max(4000);

const spec = defineTool({
  ...IN_SUITE,
  name: 'next_activity',
  description:
    'Report the activity just done and enter the next, a fan, or __terminal__. Only an exit that holds on the reported variables is accepted, once the checkpoints are answered. Return each branch to the meeting point with from_activity; the last one enters it.',
  effect: 'record',
  input: z.strictObject({
    session_index,
    activity_id: z
      .union([
        Name,
        Member,
        z
          .array(z.union([Name, Member]))
          .min(1)
          .max(MAX_BRANCHES),
      ])
      .describe('As the graph gives it.'),
    from_activity: Name.optional().describe('The activity or branch that is being left.'),
    exit: Name.optional(),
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
    activity_id: z.union([z.string(), z.array(z.string())]),
    name: z.string().optional(),
    outstanding: z.array(z.string()).optional(),
    fan: z
      .array(
        z.object({
          activity: z.string(),
          variable: z.string().optional(),
          over: z.string().optional(),
          branches: z.array(z.string()),
        }),
      )
      .optional(),
    barrier: z.object({ destination: z.string(), pending: z.array(z.string()), met: z.boolean() }).optional(),
    status: z.enum(RUN_STATUSES),
    resumed: z.literal(true).optional(),
    note: z.string().optional(),
    trace_token: z.string(),
  }),
});

type Request = Input<typeof spec>;
type Result = Output<typeof spec>;

@Tool(spec)
export class NextActivity {
  constructor(private readonly runs: Runs) {}

  run(input: Request, call: ToolCall): Promise<Result> {
    const { activity_id, exit, agent_id: agentId, from_activity: within } = input;
    const targets = [activity_id].flat().map((member) => (typeof member === 'string' ? member : member.activity));
    const act = { tool: spec.name, agentId, within, locked: true, drives: true };
    return this.runs.act(call, input.session_index, act, (turn): Result => {
      const { state, branch } = turn;
      if (!branch && branchesInFlight(state).length > 0)
        throw branchesOutstanding(state, 'Return each with from_activity. The last one enters it.');
      const isReporting = !state.ended && turn.workflow.activities.has(turn.visit?.activity ?? '');
      takeReport(turn, input, isReporting);
      const way = chooseWay(turn, { targets, exit });
      if (way && isReporting) checkAccount(turn, way, input);
      if (way) follow(turn, way);
      const isEntering = !branch || branchesInFlight(state).length === 0;
      if (input.progress_published !== undefined && isEntering)
        for (const activity of inFlight(state))
          turn.record('progress_published', { activity, published: input.progress_published });
      return {
        ...describeArrival(turn, way, targets),
        barrier: (branch ?? Array.isArray(way?.to)) ? barrierOf(state) : undefined,
        trace_token: issueTraceToken(turn, branch?.id ?? targets.join()),
      };
    });
  }
}

function takeReport(turn: Turn, input: Request, isReporting: boolean): void {
  const { state } = turn;
  const { step_manifest, artifacts_produced = [], transition_condition } = input;
  reportVariables(turn, input.variables_changed);
  const byName = new Map([...state.artifacts, ...artifacts_produced].map((artifact) => [artifact.name, artifact]));
  state.artifacts = [...byName.values()].slice(-MAX_ARTIFACTS);
  takeOutcomes(turn, input.activity_manifest);
  if (!isReporting) return;
  if (step_manifest) checkManifest(turn, step_manifest);
  turn.record('activity_reported', {
    steps: step_manifest?.map(({ step_id }) => step_id),
    artifacts: input.artifacts_produced?.map(({ name }) => name),
    transition_condition,
  });
}

/** A manifest is often sent again with each call, so only what it adds or changes enters the history. */
function takeOutcomes(turn: Turn, manifest: Request['activity_manifest']): void {
  if (!manifest) return;
  const { state } = turn;
  const entered = new Set([...state.path.flat(), ...stagesOf(state).flat()]);
  const unvisited = manifest.map(({ activity_id }) => activity_id).filter((id) => !entered.has(id));
  if (unvisited.length > 0)
    turn.warnings.push(`activity_manifest names activities that were never entered: ${unvisited.join(', ')}.`);
  const outcomes = new Map(state.outcomes?.map((known) => [known.activity, known]));
  for (const [activity, { outcome, transition_condition }] of new Map(
    manifest.map((entry) => [entry.activity_id, entry]),
  )) {
    const reported = { activity, outcome, transitionCondition: transition_condition };
    if (!entered.has(activity) || JSON.stringify(outcomes.get(activity)) === JSON.stringify(reported)) continue;
    outcomes.set(activity, reported);
    turn.record('activity_outcome', reported);
  }
  state.outcomes = [...outcomes.values()];
}

function checkAccount(turn: Turn, way: Way, { step_manifest, transition_condition }: Request): void {
  const { id, steps } = turn.current.activity;
  if (!step_manifest && steps.length > 0)
    turn.warnings.push(`No step_manifest was given for ${id}, so its steps were not checked.`);
  if (transition_condition !== undefined) checkClaim(turn, way, transition_condition);
}

function describeArrival(
  { run, state, workflow }: Turn,
  way: Way | undefined,
  targets: string[],
): Omit<Result, 'trace_token'> {
  const { status } = run;
  const to = way?.to ?? targets.join();
  const branches = branchesInFlight(state);
  const outstanding = unlessEmpty(branches.map(({ id }) => id));
  if (typeof to !== 'string') {
    const fan = to.map((member) => ({
      ...member,
      branches: branches.filter(({ activity }) => activity === member.activity).map(({ id }) => id),
    }));
    const note =
      'Give each branch a worker, who names it to get_activity as activity_id. Return each with from_activity.';
    return { activity_id: activitiesOf(to), status, outstanding, fan, note };
  }
  const activity = outstanding ? undefined : workflow.activities.get(to);
  const isLast = activity?.exits.length === 0 && status !== 'completed';
  return {
    ...{ activity_id: to, name: activity?.definition.name, status, outstanding, resumed: way ? undefined : true },
    note: isLast ? `When it is done, end the run with next_activity ${TERMINAL}.` : undefined,
  };
}

function barrierOf(state: RunState): Result['barrier'] {
  const pending = branchesInFlight(state).map(({ id }) => id);
  return state.fan && { destination: state.fan.meetsAt, pending, met: pending.length === 0 };
}
