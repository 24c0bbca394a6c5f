import { ActivityFeed, type Input, type Output, type SessionCall, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { lookUp } from '../conditions/expression.js';
import type * as Delivery from '../delivery/index.js';
import type { Parcel } from '../delivery/parcel.js';
import { DomainError, FollowUp, unlessEmpty } from '@farhand/protocol';
import { worktreeCall } from '../engine/branches.js';
import { answer, checkpointForAgent } from '../engine/checkpoints.js';
import { advance, finishSteps, sharedBranchDue } from '../engine/stepping.js';
import { wasStopped } from '../engine/stopping.js';
import type { Turn } from '../engine/turn.js';
import { reportVariables } from '../engine/variables.js';
import { inlinedChars } from '../runs/limits.js';
import { branchesInFlight } from '../runs/position.js';
import { RunStore, withContext } from '../runs/run-store.js';
import { RUN_STATUSES, WorkflowRun } from '../runs/run.entity.js';
import { Runs } from '../runs/runs.js';
import { ContextTokens, Name, Remarked, Variables } from '../tools/declaration.js';
import { BranchSessions } from './branch-sessions.js';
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
    wait: z.boolean().default(false).describe("Wait a while for a person's answer, or for branches."),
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
    /** The branches in flight that have a worktree: the session of each, or the call that opens it anew. */
    worktrees: z
      .array(
        z.object({
          branch: z.string(),
          session_id: z.string().optional(),
          open: FollowUp.optional(),
          earlier_project: z.string().optional(),
        }),
      )
      .optional(),
    next: z.string().optional(),
  }),
  subject: ({ done, option }) => option ?? done?.join(' ') ?? '',
});

const AFTER_BRANCH =
  'This branch has returned. Keep its worktree, and this session open; the session that began the workflow goes on.';

type Request = Input<typeof spec>;
type Result = Output<typeof spec>;

@Tool(spec)
export class WorkflowStep {
  constructor(
    private readonly sessionRuns: SessionRuns,
    private readonly branches: BranchSessions,
    private readonly runs: Runs,
    private readonly store: RunStore,
    private readonly activity: ActivityFeed,
  ) {}

  async run(input: Request, call: SessionCall): Promise<Result> {
    const { run, branch } = (await this.sessionRuns.followedBy(call)) ?? {};
    if (!run)
      throw new DomainError(
        'unknown_run',
        'This session follows no workflow.',
        'Start one: work_on_project with session_id and workflow.',
      );
    if (branch?.returned) return { workflow: run.workflowId, status: 'completed', next: AFTER_BRANCH };
    if (!run.stepped)
      throw new DomainError(
        'step_out_of_order',
        `This session is for a branch of the run ${run.id}.`,
        'Get its steps with get_activity, at /mcp/workflows.',
      );
    const key = run.projectKey ?? run.ownerId;
    const latest = input.wait && !branch ? await this.afterWaiting(run, key, call) : run;
    const delivery = await import('../delivery/index.js');
    const isReport = [input.done, input.variables, input.option, input.activity].some((given) => given !== undefined);
    const isFetch = [input.resources, input.technique, input.variable].some((given) => given !== undefined);
    const drives = isReport || !isFetch;
    const atWork = branch ? undefined : await this.branches.atWork(call, branchesInFlight(latest.state));
    const act = { tool: spec.name, drives, within: branch?.id };
    const result = await this.runs.actOn(call, latest, act, (turn, manager) =>
      withContext(
        manager,
        { runId: run.id, agentId: branch ? call.session.id : turn.state.agentId },
        (context): Result => {
          const own = turn.branch;
          turn.branch ??= sharedBranchDue(turn.state);
          if (input.resend) context.hashes = [];
          const parcel = new delivery.Parcel(context, 'nothing');
          if (isReport) takeReport(turn, input);
          const declared = inlinedChars(turn.limits, input.context_tokens ?? Infinity);
          const due = drives
            ? whatIsDue(turn, input, (steps) =>
                delivery.packSteps(turn, parcel, steps, Math.min(declared, call.maxResultBytes)),
              )
            : {};
          if (own?.returned) return { workflow: run.workflowId, status: 'completed', next: AFTER_BRANCH };
          const { waiting, ended } = turn.state;
          return {
            workflow: run.workflowId,
            status: ended ? 'completed' : waiting ? 'blocked' : 'active',
            activity: ended ? undefined : (turn.branch?.id ?? turn.visit?.activity),
            worktrees: drives && atWork ? worktreesOf(turn, atWork) : undefined,
            fetched_text: isFetch ? fetchedText(delivery, turn, parcel, input) : undefined,
            ...due,
          };
        },
      ),
    );
    // The run's own session may be waiting for this branch.
    if (branch) this.activity.touch(key);
    return result;
  }

  /** The run as it stands once it no longer waits, or the call's time is up. */
  private async afterWaiting(run: WorkflowRun, key: string, { waitUntil, signal }: SessionCall): Promise<WorkflowRun> {
    let latest = run;
    await this.activity.until(new Set([key]), waitUntil, signal, async () => {
      latest = (await this.store.runs.findOneBy({ id: run.id })) ?? run;
      return !isWaiting(latest);
    });
    return latest;
  }
}

function isWaiting({ waitsForPerson, state }: WorkflowRun): boolean {
  const branches = branchesInFlight(state);
  return waitsForPerson || (branches.length > 0 && branches.every(({ session }) => session));
}

function worktreesOf(turn: Turn, atWork: Set<string>): Result['worktrees'] {
  const branches = branchesInFlight(turn.state).filter(({ worktree }) => worktree);
  return unlessEmpty(
    branches.map((branch) => {
      const { id, session } = branch;
      return session && atWork.has(id)
        ? { branch: id, session_id: session.id }
        : { branch: id, open: worktreeCall(turn, branch), earlier_project: session?.project };
    }),
  );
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
  if (branchesInFlight(turn.state).length > 0)
    return {
      next: 'Open each of the worktrees, and follow workflow_step in its session, yourself or by a subagent. Then call workflow_step here; wait: true waits for them.',
    };
  if (wasStopped(turn.workflow, turn.state))
    return { next: 'The answer stopped the workflow before its end. Tell the user so, and call finish_coding_task.' };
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
    ...(variable === undefined ? [] : [delivery.toYaml({ [variable]: lookUp(turn.variables, variable) ?? null })]),
  ].join('\n\n');
}
