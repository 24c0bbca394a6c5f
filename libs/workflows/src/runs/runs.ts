import { DomainError, clip, unlessEmpty } from '@farhand/protocol';
import type { ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { asksPeople } from '../definitions/model.js';
import { readVerdicts } from '../engine/branches.js';
import { requireNoCheckpoint } from '../engine/checkpoints.js';
import { turnTo } from '../engine/fans.js';
import { needsEvidence } from '../engine/gates.js';
import type { Circumstances, Turn } from '../engine/turn.js';
import { withdrawLastWords, withdrawLostExit } from '../engine/withdrawal.js';
import { hearFromChildren } from './child-reports.js';
import { Definitions } from './definitions.js';
import { sessionsOf } from './position.js';
import { type Evidence, RunHost, WorkflowOptions } from './run-host.js';
import type { ChildReport, RunState } from './run-state.js';
import { RunStore, type Work } from './run-store.js';
import type { WorkflowRun } from './run.entity.js';

interface Act {
  tool: string;
  agentId?: string;
  /** The activity or branch that the caller says it is in. */
  within?: string;
  /** It is refused while a checkpoint is open. */
  locked?: boolean;
  /** It moves the run or reads its gates, and so needs the session's evidence. */
  drives?: boolean;
}

/** What any call on a run may add to its result. */
export interface Remarks {
  validation?: { warnings: string[] };
  children_completed?: ChildReport[];
}

/** A branch returned while the evidence was read, so that is read again. */
class Overtaken extends Error {
  constructor(readonly run: WorkflowRun) {
    super();
  }
}

/** The way from a tool to a run: whose it is, its definitions and evidence, then the work under its lock. */
@Injectable()
export class Runs {
  constructor(
    private readonly store: RunStore,
    private readonly definitions: Definitions,
    private readonly host: RunHost,
    private readonly options: WorkflowOptions,
  ) {}

  /** Another owner's run is reported exactly as one that does not exist. */
  async own({ principal: { ownerId } }: ToolCall, index: string): Promise<WorkflowRun> {
    const run = await this.store.runs.findOneBy({ id: index.toUpperCase(), ownerId });
    if (run) return run;
    const next = 'Use the session_index that start_session gave, or resume with its planning_folder.';
    throw new DomainError('unknown_run', `You have no session ${JSON.stringify(clip(index, 40))}.`, next);
  }

  /** For workflow-server's tools. */
  async act<Result extends object>(
    call: ToolCall,
    index: string,
    act: Act,
    work: Work<Result>,
  ): Promise<Result & Remarks> {
    const run = await this.own(call, index);
    if (act.drives && run.stepped)
      throw new DomainError(
        'step_out_of_order',
        'This run belongs to a coding session.',
        'Go on with workflow_step, at /mcp.',
      );
    return this.actOn(call, run, act, work);
  }

  async actOn<Result extends object>(
    call: ToolCall,
    run: WorkflowRun,
    act: Act,
    work: Work<Result>,
  ): Promise<Result & Remarks> {
    const circumstances = await this.circumstancesOf(call, run, act);
    const remarked: Work<Result & Remarks> = async (turn, manager) => {
      const { evidence, branchEvidence } = circumstances;
      if (evidence && !returnedSessions(turn.state).every((id) => branchEvidence?.has(id)))
        throw new Overtaken(turn.run);
      await hearFromChildren(turn, manager);
      if (act.locked) requireNoCheckpoint(turn);
      if (act.drives) readVerdicts(turn);
      if (act.drives && !run.stepped) {
        withdrawLostExit(turn);
        withdrawLastWords(turn);
      }
      turnTo(turn, act.within);
      const version = act.drives ? turn.workflow.definition.version : run.version;
      if (version !== run.version)
        turn.warnings.push(
          `${run.workflowId} was ${run.version} when this run began or resumed, and is now ${version}.`,
        );
      return { ...(await work(turn, manager)), ...remarksOf(turn) };
    };
    return this.store.change(run.id, circumstances, remarked, act.tool).catch((error: unknown) => {
      if (error instanceof Overtaken) return this.actOn(call, error.run, act, work);
      throw error;
    });
  }

  private async circumstancesOf(
    call: ToolCall,
    run: WorkflowRun,
    { drives, agentId, within }: Act,
  ): Promise<Circumstances> {
    const place = await this.host.placeOfRun(run, call);
    const library = await this.definitions.libraryOfRun(run);
    const workflow = drives && !run.state.ended ? library.workflow(run.workflowId) : undefined;
    const branches = workflow ? (run.state.fan?.branches ?? []) : [];
    // A branch with a worktree is judged on its own session alone.
    const apart = branches.find(({ id, worktree, returned }) => id === within && worktree && !returned);
    const sessions = sessionsOf(apart ? [apart] : branches.filter(({ returned }) => returned));
    // A person is asked about the session's source while there is one, and only a gate cannot do without it.
    const askedAbout = workflow && asksPeople(workflow) ? run.sessionId : null;
    const isSourceGone = askedAbout !== null && (await place.isClosed?.(askedAbout));
    const isJudged = workflow && !apart && (needsEvidence(workflow) || (askedAbout !== null && !isSourceGone));
    const evidence = isJudged ? await place.evidence?.() : undefined;
    // One after another, since each has the runner look through a whole folder.
    const branchEvidence = new Map<string, Evidence | undefined>();
    for (const id of sessions) branchEvidence.set(id, await place.evidenceOf?.(id));
    return {
      ...{ library, evidence, isSourceGone, agentId, branchEvidence, projectId: place.projectId },
      ...{ enforce: this.options.enforce, limits: this.options.limits, howToAsk: this.host.howToAsk(call, run.id) },
    };
  }
}

function returnedSessions({ fan }: RunState): string[] {
  return sessionsOf(fan?.branches.filter(({ returned }) => returned) ?? []);
}

export function remarksOf({ warnings, childReports }: Turn): Remarks {
  return {
    validation: warnings.length > 0 ? { warnings: [...new Set(warnings)] } : undefined,
    children_completed: unlessEmpty(childReports),
  };
}
