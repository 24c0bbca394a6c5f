import { Approvals } from '@farhand/approvals';
import { Goals } from '@farhand/goals';
import { Jobs } from '@farhand/jobs';
import { DomainError, FollowUp, clip, jsonBytes, listCheckpoints } from '@farhand/protocol';
import { Decisions, Revisions } from '@farhand/review';
import { RunnerHub } from '@farhand/runners';
import { Messages, type Session, Sessions, ShownGuards, awaitsAck, showGuards } from '@farhand/sessions';
import type { SessionCall } from '@farhand/tooling';
import { Comparison, NeededCheck } from '@farhand/validation';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { WorkspaceView, viewWorkspace } from '../opening/workspace-view.js';
import { OutputReceipts } from './output-receipts.js';
import { Standings } from './standing.js';
import { Acceptance, judge } from './verdict.js';
import { ChangesView, JobView, viewChanges, viewJob } from './views.js';

const INSTRUCTION_CHARS_PER_ITEM = 200;

const Brief = z.object({
  session_ref: z.string(),
  project: z.string(),
  closed: z.literal(true).optional(),
  shortened: z.literal(true).optional(),
  instruction: z.string(),
  later_instructions: z.array(z.string()).optional(),
  /** Newest first. */
  decisions: z.array(z.string()).optional(),
  progress: z.array(z.string()).optional(),
  open_todos: z.array(z.object({ message_id: z.string(), message: z.string() })).optional(),
  unacknowledged: z.array(z.object({ message_id: z.string(), author: z.string(), message: z.string() })).optional(),
  goals: z.array(z.object({ goal_id: z.string(), title: z.string() })).optional(),
  waiting_approvals: z.array(z.object({ approval_id: z.string(), tool: z.string() })).optional(),
  /** A person's, and whether the source is still what they saw. */
  review: z.object({ verdict: z.string(), by: z.string(), holds: z.boolean().optional() }).optional(),
  guards: ShownGuards.optional(),
  workspace: WorkspaceView.optional(),
  /** `as_sealed`: the runner cannot be asked, so these are the changes at the last finish. */
  changes: ChangesView.extend({ as_sealed: z.literal(true).optional() }).optional(),
  sealed_diff_id: z.string().optional(),
  jobs: z.array(JobView).optional(),
  checks: z.array(NeededCheck).optional(),
  outputs: z.array(z.object({ status: z.string(), path: z.string() })).optional(),
  checkpoints: z.array(z.object({ checkpoint_id: z.string(), title: z.string().optional() })).optional(),
  failures: z.array(z.object({ tool: z.string(), error_kind: z.string(), subject: z.string().optional() })).optional(),
  blocking_reasons: z.array(z.string()).optional(),
  ...Comparison.omit({ for_reviewer: true }).shape,
  next_steps: z.array(FollowUp).optional(),
  notes: z.array(z.string()).optional(),
});

export const Handoff = z.object({ acceptance: Acceptance, handoff_brief: Brief });
type Handoff = z.input<typeof Handoff>;

interface HandoffOptions {
  include_workspace: boolean;
  include_checkpoints: boolean;
  include_validation: boolean;
  diagnostic: boolean;
  limit: number;
}

/** What another chat needs to pick a session up. */
@Injectable()
export class Handoffs {
  constructor(
    private readonly sessions: Sessions,
    private readonly standings: Standings,
    private readonly receipts: OutputReceipts,
    private readonly revisions: Revisions,
    private readonly decisions: Decisions,
    private readonly messages: Messages,
    private readonly goals: Goals,
    private readonly approvals: Approvals,
    private readonly jobs: Jobs,
    private readonly hub: RunnerHub,
  ) {}

  async of(call: SessionCall, session: Session, options: HandoffOptions, maxBytes: number): Promise<Handoff> {
    const session_ref = await this.sessions.refOf(call.principal, session);
    // The caller may have named no session, and the next steps must.
    const selector = { session_id: session_ref };
    const [standing, seal, checkpoints] = await Promise.all([
      this.receipts.recheck(call).then((outputs) => this.standings.observe({ ...call, selector }, outputs)),
      this.revisions.latest(session.id),
      options.include_checkpoints ? this.checkpoints(call) : undefined,
    ]);
    const [messages, [decision], goals, parked] = await Promise.all([
      this.messages.of(session.id),
      this.decisions.of(session.id, 1),
      call.principal.scopes.includes('communication:read')
        ? this.goals.activeOnSession(call.principal, session.id)
        : undefined,
      this.approvals.waitingIn([call.project]),
    ]);
    const said = (wanted: string): typeof messages => messages.filter(({ kind }) => kind === wanted);
    const { acceptance, task_outcome, suggested_next_actions, notes } = judge(standing, selector);
    const [instruction = session.title, ...later] = session.instructions;
    const changes = standing.changes ?? seal?.changes;
    const running = standing.jobs.filter((job) => !job.isFinished);
    const latest = await this.jobs.latestIn(session.id, options.limit);
    const ended = latest.filter(({ id }) => !running.some((job) => job.id === id));
    const runningThenNewest = [...ended, ...running].reverse();
    const failures = standing.events
      .toReversed()
      .flatMap(({ tool, errorKind, subject }) =>
        errorKind ? { tool, error_kind: errorKind, subject: subject ?? undefined } : [],
      );

    const build = (limit: number): Handoff => {
      const first = <Item>(items: Item[] = []): Item[] | undefined =>
        items.length > 0 && limit > 0 ? items.slice(0, limit) : undefined;
      const shorten = (text: string): string => clip(text, Math.max(limit, 1) * INSTRUCTION_CHARS_PER_ITEM);
      return {
        acceptance: { ...acceptance, evidence_refs: first(acceptance.evidence_refs) },
        handoff_brief: {
          session_ref,
          project: call.project.id,
          closed: session.closed || undefined,
          shortened: limit < options.limit || undefined,
          instruction: shorten(instruction),
          later_instructions: first(later.toReversed())?.reverse().map(shorten),
          decisions: first(said('decision'))?.map(({ text }) => shorten(text)),
          progress: first(said('progress'))?.map(({ text }) => shorten(text)),
          open_todos: first(said('todo').filter(({ resolved }) => !resolved))?.map(({ id, text }) => ({
            message_id: id,
            message: shorten(text),
          })),
          unacknowledged: first(messages.filter(awaitsAck))?.map(({ id, author, text }) => ({
            message_id: id,
            author,
            message: shorten(text),
          })),
          goals: first(goals)?.map(({ id, title }) => ({ goal_id: id, title })),
          waiting_approvals: first(
            parked.filter(({ sessionId, ownerId }) => sessionId === session.id && ownerId === call.principal.ownerId),
          )?.map(({ id, tool }) => ({
            approval_id: id,
            tool,
          })),
          review: decision && {
            verdict: decision.verdict,
            by: decision.reviewer,
            holds: standing.changes && standing.changes.fingerprint === decision.fingerprint,
          },
          guards: showGuards(session),
          workspace:
            options.include_workspace && limit > 0 && standing.workspace
              ? viewWorkspace(
                  { ...standing.workspace, paths: first(standing.workspace.paths) ?? [] },
                  changes && viewChanges(changes, limit).files,
                )
              : undefined,
          changes: changes && { ...viewChanges(changes, limit), as_sealed: !standing.changes || undefined },
          sealed_diff_id: seal?.id,
          jobs: first(runningThenNewest)?.map((job) => viewJob(job, this.jobs)),
          checks: options.include_validation ? first(standing.validation.needed) : undefined,
          outputs: first(standing.outputs?.files)?.map(({ status, path }) => ({ status, path })),
          checkpoints: first(checkpoints),
          failures: options.diagnostic ? first(failures) : undefined,
          new_failures: first(standing.validation.comparison.new_failures),
          failing_before: first(standing.validation.comparison.failing_before),
          tests_changed: first(standing.validation.comparison.tests_changed),
          blocking_reasons: task_outcome.blocking_reasons,
          next_steps: first(suggested_next_actions),
          notes: first(notes),
        },
      };
    };
    // Every list gives way alike, so that no part of the story is lost to another's length.
    let limit = options.limit;
    while (limit > 0 && jsonBytes(build(limit)) > maxBytes) limit = Math.floor(limit * 0.7);
    return build(limit);
  }

  private async checkpoints({ project, signal }: SessionCall): Promise<{ checkpoint_id: string; title?: string }[]> {
    try {
      const { checkpoints } = await this.hub.call(project, listCheckpoints, { offset: 0, limit: 5 }, signal);
      return checkpoints.map(({ id, title }) => ({ checkpoint_id: id, title }));
    } catch (error) {
      // The standing already says that the runner cannot be asked.
      if (error instanceof DomainError) return [];
      throw error;
    }
  }
}
