import { DomainError } from '@farhand/protocol';
import { ActivityFeed, type Input, type Output, type SessionCall, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { lookUp } from '../conditions/expression.js';
import type * as Delivery from '../delivery/index.js';
import type { Parcel } from '../delivery/parcel.js';
import { answer, checkpointForAgent } from '../engine/checkpoints.js';
import { advance, finishSteps } from '../engine/stepping.js';
import type { Turn } from '../engine/turn.js';
import { reportVariables } from '../engine/variables.js';
import { RunStore, withContext } from '../runs/run-store.js';
import { RUN_STATUSES } from '../runs/run.entity.js';
import { Runs } from '../runs/runs.js';
import { ContextTokens, Name, Remarked, Variables } from '../tools/declaration.js';
import { SessionRuns } from './session-runs.js';

const spec = defineTool({
  name: 'workflow_step',
  description:
    "Follow the session's workflow: report the steps that are done, with their outputs as variables, and get the next ones. With no report it repeats what is due. Gates on tests and review read the session's evidence, not your word. Start one with work_on_project's workflow argument.",
  category: 'workflows',
  listing: 'extended',
  scopes: ['runtime:read', 'project:read'],
  effect: 'record',
  target: 'session',
  input: z.strictObject({
    done: z.array(Name).max(200).optional().describe('The ids of all the steps that were due.'),
    variables: Variables.optional(),
    option: Name.optional().describe("The user's answer to the checkpoint."),
    activity: Name.optional().describe('One of the choices, when there are some.'),
    wait: z.boolean().default(false).describe("Wait a while for a person's answer."),
    resend: z.boolean().default(false).describe('You no longer hold what was sent earlier.'),
    resources: z.array(z.string().min(1).max(500)).max(10).optional().describe('Fetch these linked resources.'),
    technique: rare(Name.optional().describe('Fetch this technique.')),
    variable: rare(Name.optional().describe("Fetch this variable's value.")),
    context_tokens: rare(ContextTokens.optional()),
  }),
  output: Remarked.extend({
    workflow: z.string(),
    status: z.enum(RUN_STATUSES),
    activity: z.string().optional(),
    steps_due: z.array(z.string()).optional(),
    steps_text: z.string().optional(),
    fetched_text: z.string().optional(),
    checkpoint: z
      .object({
        id: z.string(),
        message: z.string(),
        options: z.array(z.object({ id: z.string(), label: z.string(), description: z.string().optional() })),
      })
      .optional(),
    choices: z.array(z.string()).optional(),
    next: z.string().optional(),
  }),
  subject: ({ done, option }) => option ?? done?.join(' ') ?? '',
});

type Request = Input<typeof spec>;
type Result = Output<typeof spec>;

@Tool(spec)
export class WorkflowStep {
  constructor(
    private readonly sessionRuns: SessionRuns,
    private readonly runs: Runs,
    private readonly store: RunStore,
    private readonly activity: ActivityFeed,
  ) {}

  async run(input: Request, call: SessionCall): Promise<Result> {
    const run = await this.sessionRuns.latest(call.session.id);
    if (!run)
      throw new DomainError(
        'unknown_run',
        'This session follows no workflow.',
        'Start one: work_on_project with session_id and workflow.',
      );
    if (input.wait) {
      const isAnswered = (): Promise<boolean> => this.store.runs.existsBy({ id: run.id, waitsForPerson: false });
      await this.activity.until(new Set([run.projectKey ?? run.ownerId]), call.waitUntil, call.signal, isAnswered);
    }

    const delivery = await import('../delivery/index.js');
    const declared = (input.context_tokens ?? Infinity) * delivery.INLINED_SHARE * delivery.CHARS_PER_TOKEN;
    const isReport = [input.done, input.variables, input.option, input.activity].some((given) => given !== undefined);
    const isFetch = [input.resources, input.technique, input.variable].some((given) => given !== undefined);
    const drives = isReport || !isFetch;
    return this.runs.actOn(call, run, { tool: spec.name, drives }, (turn, manager) =>
      withContext(manager, { runId: run.id, agentId: turn.state.agentId }, (context): Result => {
        if (input.resend) context.hashes = [];
        const parcel = new delivery.Parcel(context, 'nothing');
        if (isReport) takeReport(turn, input);
        const due = drives
          ? whatIsDue(turn, input, (steps) =>
              delivery.packSteps(turn, parcel, steps, Math.min(declared, call.maxResultBytes)),
            )
          : {};
        const { waiting, ended, visit } = turn.state;
        return {
          workflow: run.workflowId,
          status: ended ? 'completed' : waiting ? 'blocked' : 'active',
          activity: ended ? undefined : visit?.activity,
          fetched_text: isFetch ? fetchedText(delivery, turn, parcel, input) : undefined,
          ...due,
        };
      }),
    );
  }
}

function takeReport(turn: Turn, { done, variables, option }: Request): void {
  if (turn.state.ended) throw new DomainError('run_completed', 'The workflow is complete.', 'Call finish_coding_task.');
  if (option !== undefined || turn.state.waiting) {
    const { id } = checkpointForAgent(turn);
    if (option === undefined || done)
      throw new DomainError(
        'checkpoint_open',
        `The checkpoint ${id} is open.`,
        'Ask the user, and give their answer alone, as option.',
      );
    reportVariables(turn, variables);
    answer(turn, option);
  } else if (done) finishSteps(turn, done, variables);
  else reportVariables(turn, variables);
}

function whatIsDue(
  turn: Turn,
  input: Request,
  pack: (steps: Parameters<typeof Delivery.packSteps>[2]) => { ids: string[]; text: string },
): Partial<Result> {
  const { steps, choices } = advance(turn, input.activity);
  const { waiting } = turn.state;
  if (steps) {
    const { ids, text } = pack(steps);
    turn.current.visit.handed = ids;
    const links = text.includes('\nresource_refs:') ? ' Its `resources` fetches links.' : '';
    return {
      steps_due: ids,
      steps_text: text,
      next: `Do them, then call workflow_step with done: ${JSON.stringify(ids)}, and any outputs as variables: {name: value}.${links}`,
    };
  }
  if (choices) return { choices, next: 'Call workflow_step with one of them as activity.' };
  if (!waiting) return { next: 'Call finish_coding_task.' };
  const next = waiting.forPerson
    ? `Only a person can answer. ${turn.circumstances.howToAsk ?? ''} workflow_step with wait: true waits for it.`
    : 'Ask the user, and call workflow_step with their answer as option.';
  return { checkpoint: waiting, next };
}

function fetchedText(
  delivery: typeof Delivery,
  turn: Turn,
  parcel: Parcel,
  { resources = [], technique, variable }: Request,
): string {
  return [
    ...resources.map((ref) => delivery.fetchResource(turn, parcel, ref)),
    ...(technique === undefined ? [] : [delivery.fetchNamedTechnique(turn, parcel, technique)]),
    ...(variable === undefined
      ? []
      : [delivery.toYaml({ [variable]: lookUp(turn.state.variables, variable) ?? null })]),
  ].join('\n\n');
}
