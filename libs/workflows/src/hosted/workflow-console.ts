import { ProjectDirectory } from '@farhand/projects';
import { DomainError, objectionTo } from '@farhand/protocol';
import { Reviewers } from '@farhand/review';
import { Sessions } from '@farhand/sessions';
import { ActivityFeed, type Owner, type Principal } from '@farhand/tooling';
import type { RunDetail, RunSummary } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import { type FindManyOptions, type FindOptionsWhere, In, IsNull, Like, Not } from 'typeorm';
import { type Workflow, baseId } from '../definitions/model.js';
import { answer, openCheckpoint } from '../engine/checkpoints.js';
import { decidingAnswer } from '../engine/routing.js';
import { SESSION_GONE } from '../engine/slots.js';
import { wasStopped } from '../engine/stopping.js';
import { Definitions } from '../runs/definitions.js';
import { WorkflowOptions } from '../runs/run-host.js';
import type { OpenCheckpoint } from '../runs/run-state.js';
import { RunStore } from '../runs/run-store.js';
import type { WorkflowRun } from '../runs/run.entity.js';
import { branchesOf, graphOf, summarise } from './run-views.js';
import { RunWork } from './run-work.js';

interface Listing {
  limit?: number;
  sessionId?: string;
  waitsForPerson?: true;
  /** Those that the user can see, if the caller has them already. */
  projects?: { key: string }[];
}

/** Runs as a signed-in person sees them. Give it only a user from a sign-in cookie, never one from a token. */
@Injectable()
export class WorkflowConsole {
  constructor(
    private readonly store: RunStore,
    private readonly definitions: Definitions,
    private readonly projects: ProjectDirectory,
    private readonly sessions: Sessions,
    private readonly reviewers: Reviewers,
    private readonly work: RunWork,
    private readonly activity: ActivityFeed,
    private readonly options: WorkflowOptions,
  ) {}

  /** Those in the user's projects, and their own that have none: first those that wait for a person, then the latest. */
  async list(user: Owner, { limit = 100, projects, waitsForPerson, ...only }: Listing = {}): Promise<RunSummary[]> {
    const keys = (projects ?? (await this.projects.visibleTo(user))).map(({ key }) => key);
    const latest = (
      where: FindOptionsWhere<WorkflowRun>,
      options: FindManyOptions<WorkflowRun>,
    ): Promise<WorkflowRun[]> =>
      this.store.runs.find({
        where: [{ ownerId: user.ownerId, projectKey: IsNull() }, { projectKey: In(keys) }].map((way) => ({
          ...way,
          ...only,
          ...where,
        })),
        order: { updatedAt: 'DESC' },
        ...options,
      });
    const asking = await latest({ waitsForPerson: true }, { select: { id: true, sessionId: true } });
    // The state of every abandoned run would be much to load, and only these can be other than abandoned.
    const askingSince = await latest({ waitsForPerson: true, state: Like(`%"source":"${SESSION_GONE}%`) }, {});
    const closed = await this.closedSessionsOf(asking);
    const stillAsking = new Set(askingSince.filter((run) => !isAbandoned(run, closed)).map(({ id }) => id));
    const first = asking
      .flatMap(({ id, sessionId }) => (closed.has(sessionId) && !stillAsking.has(id) ? [] : id))
      .slice(0, limit);
    const runs = [
      ...(first.length > 0 ? await latest({ id: In(first) }, {}) : []),
      ...(waitsForPerson ? [] : await latest({ id: Not(In(first)) }, { take: limit })),
    ];
    return this.summaries(runs.slice(0, limit));
  }

  async describe(user: Principal, runId: string): Promise<RunDetail> {
    const run = await this.find(user, runId);
    const { waiting, children } = run.state;
    const path = run.state.path.map((stage) => (typeof stage === 'string' ? stage : stage.map(baseId)));
    const { workflow, problem } = await this.workflowOf(run);
    const [summary] = (await this.summaries([run])) as [RunSummary];
    return {
      ...summary,
      ...{ title: workflow?.definition.title ?? run.workflowId, version: run.version, problem, path },
      graph: graphOf(run, workflow),
      branches: branchesOf(run),
      children: children.map(({ index }) => index),
      checkpoint: waiting && {
        ...{ ticket: ticketOf(waiting), id: waiting.id, message: waiting.message, askedAt: waiting.askedAt },
        options: waiting.options.map(({ id, label, description }) => ({ id, label, description })),
        forPerson: waiting.forPerson,
        cannotAnswer: waiting.forPerson
          ? await objectionTo(() => this.requireMayAnswer(user, run))
          : 'This one is answered in the chat.',
      },
    };
  }

  /** The only way to answer a checkpoint that is kept for a person. `ticket` says which question they read. */
  async answer(
    user: Principal,
    runId: string,
    { ticket, option }: { ticket: string; option: string },
  ): Promise<{ sessionId?: string; detail: string }> {
    const run = await this.find(user, runId);
    await this.requireMayAnswer(user, run);
    const circumstances = { library: await this.definitions.libraryOfRun(run), enforce: this.options.enforce };
    const { checkpoint } = await this.store.change(run.id, circumstances, (turn) => {
      const waiting = openCheckpoint(turn);
      if (ticketOf(waiting) !== ticket)
        throw new DomainError('no_open_checkpoint', 'That question is no longer the open one.', 'Load the page again.');
      if (!waiting.forPerson)
        throw new DomainError(
          'invalid_arguments',
          'This checkpoint is answered through the agent.',
          'Answer it in the chat.',
        );
      return answer(turn, option, user.name);
    });
    this.activity.touch(run.projectKey ?? run.ownerId);
    return { sessionId: run.sessionId ?? undefined, detail: `${run.workflowId} ${checkpoint}: ${option}` };
  }

  /** A definition does not say which of its options accept the work, so every answer is held to the rule for accepting. */
  private async requireMayAnswer(user: Principal, run: WorkflowRun): Promise<void> {
    if (run.projectKey === null) return;
    // Only an agent that does the steps by itself can go on without the session.
    if (run.stepped && (await this.closedSessionsOf([run])).size > 0)
      throw new DomainError('session_closed', "This run's session is closed, so it cannot go on.", 'Open a new one.');
    const project = await this.projects.byKey(user, run.projectKey);
    await this.reviewers.requireMayAccept(user, project, await this.work.of(run));
  }

  private async summaries(runs: WorkflowRun[]): Promise<RunSummary[]> {
    const closed = await this.closedSessionsOf(runs);
    const summaryOf = async (run: WorkflowRun): Promise<RunSummary> => {
      const summary = summarise(run);
      if (run.status !== 'completed')
        return isAbandoned(run, closed) ? { ...summary, status: 'abandoned', waitsForPerson: false } : summary;
      // Most runs end with no such answer, and their definitions need not be loaded.
      const { workflow } = decidingAnswer(run.state.visit?.answers ?? []) ? await this.workflowOf(run) : {};
      return workflow && wasStopped(workflow, run.state) ? { ...summary, status: 'stopped' } : summary;
    };
    return Promise.all(runs.map(summaryOf));
  }

  private async closedSessionsOf(runs: WorkflowRun[]): Promise<Set<string | null>> {
    const ids = [...new Set(runs.flatMap(({ sessionId }) => sessionId ?? []))];
    const sessions = ids.length > 0 ? await this.sessions.byIds(ids) : [];
    return new Set(sessions.filter(({ closed }) => closed).map(({ id }) => id));
  }

  private async find({ ownerId }: Owner, id: string): Promise<WorkflowRun> {
    const run = /^\w{1,40}$/.test(id) ? await this.store.runs.findOneBy({ id }) : null;
    const isVisible = run?.projectKey
      ? await this.projects.roleIn({ ownerId }, run.projectKey)
      : run?.ownerId === ownerId;
    if (run && isVisible) return run;
    throw new DomainError('unknown_run', 'You have no such run.', 'Choose one from the list.');
  }

  private async workflowOf(run: WorkflowRun): Promise<{ workflow?: Workflow; problem?: string }> {
    try {
      return { workflow: (await this.definitions.libraryOfRun(run)).workflow(run.workflowId) };
    } catch (error) {
      if (error instanceof DomainError) return { problem: error.message };
      throw error;
    }
  }
}

/** A run that has asked its question since its session closed is still being driven. */
function isAbandoned({ sessionId, state }: WorkflowRun, closed: Set<string | null>): boolean {
  return closed.has(sessionId) && !state.waiting?.source?.startsWith(SESSION_GONE);
}

function ticketOf({ id, askedAt }: OpenCheckpoint): string {
  return `${askedAt}:${id}`;
}
