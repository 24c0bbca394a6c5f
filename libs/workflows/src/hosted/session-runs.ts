import { DomainError, continuation } from '@farhand/protocol';
import {
  type SessionWorkflows,
  WorkflowPointer,
  type WorkflowRequest,
  type WorkflowStart,
} from '@farhand/session-lifecycle';
import { type CallListener, CallObserver, type FinishedCall, type SessionCall, type ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { In, IsNull } from 'typeorm';
import { Definitions } from '../runs/definitions.js';
import { inFlight } from '../runs/position.js';
import { RunHost } from '../runs/run-host.js';
import { RunStarter, wantsFolder } from '../runs/run-starter.js';
import type { Branch } from '../runs/run-state.js';
import { RunStore } from '../runs/run-store.js';
import type { WorkflowRun } from '../runs/run.entity.js';
import { BranchSessions } from './branch-sessions.js';

interface Followed {
  run: WorkflowRun;
  /** If the session is a branch's, and not the run's own. */
  branch?: Branch;
}

/** The run that a coding session follows. */
@Injectable()
@CallObserver()
export class SessionRuns implements SessionWorkflows, CallListener {
  constructor(
    private readonly store: RunStore,
    private readonly starter: RunStarter,
    private readonly definitions: Definitions,
    private readonly host: RunHost,
    private readonly branches: BranchSessions,
  ) {}

  /** A branch that is in flight comes before a run that the session started for itself. */
  async followedBy(call: SessionCall): Promise<Followed | undefined> {
    const [ofBranch, run] = await Promise.all([
      this.branches.of(call),
      this.store.runs.findOne({ where: { sessionId: call.session.id, stepped: true }, order: { createdAt: 'DESC' } }),
    ]);
    return run && ofBranch?.branch.returned !== false ? { run } : ofBranch;
  }

  /** A run of workflow-server's tools counts too, if it reads this session's evidence, and so do its children. */
  async unfinished(call: SessionCall): Promise<WorkflowPointer | undefined> {
    const followed = await this.followedBy(call);
    const pointer = followed && pointTo(followed, call.selector);
    if (pointer && pointer.status !== 'completed') return pointer;
    // A child that began before its parent had a session names none. One that stayed with a closed session is left out.
    const seen = new Set<string>();
    for (let runs = await this.store.runs.findBy({ sessionId: call.session.id }); runs.length > 0;) {
      const run = runs.toSorted((a, b) => a.createdAt - b.createdAt).find(({ status }) => status !== 'completed');
      if (run) return pointTo({ run }, call.selector);
      const parents = runs.filter(({ id, state }) => state.children.length > 0 && !seen.has(id)).map(({ id }) => id);
      for (const id of parents) seen.add(id);
      runs = parents.length > 0 ? await this.store.runs.findBy({ parentId: In(parents), sessionId: IsNull() }) : [];
    }
    return undefined;
  }

  async prepare(call: ToolCall, request: WorkflowRequest): Promise<WorkflowStart> {
    const { project, instruction, workflow: workflowId } = request;
    if (workflowId?.includes('/')) {
      const bind = await this.branches.prepare(call, request);
      return async (inSession, selector) => pointTo(await bind(inSession), selector);
    }
    const followed = call.session && (await this.followedBy({ ...call, project, session: call.session }));
    const latest = followed?.branch?.returned ? undefined : followed?.run;
    if (latest && latest.status !== 'completed') {
      if ((workflowId ?? latest.workflowId) !== latest.workflowId) {
        const cause = `This session's run of ${latest.workflowId} is not complete.`;
        throw new DomainError('step_out_of_order', cause, 'Go on with workflow_step, or open a new session.');
      }
      if (followed?.branch) return (_inSession, selector) => Promise.resolve(pointTo(followed, selector));
      const offered = await this.definitions.pinnedFor(latest);
      return async (_inSession, selector) =>
        pointTo({ run: (await this.starter.resume(latest, { offered })).run }, selector);
    }
    if (workflowId === undefined) return () => Promise.resolve(undefined);

    const source = await this.host.placeOfCall({ ...call, project });
    const offered = await this.definitions.offeredAt(source);
    const slug = wantsFolder(offered.libraryOf(workflowId).workflow(workflowId)) || undefined;
    if (slug) await source.admitFolder?.();
    return async (inSession, selector) => {
      const place = await this.host.placeOfCall(inSession);
      const start = {
        place,
        offered,
        workflowId,
        slug,
        request: instruction,
        stepped: true,
        contextMode: 'persistent' as const,
      };
      return pointTo({ run: (await this.starter.start(inSession, start)).run }, selector);
    };
  }

  /** Shows where the run stands beside the verdict. */
  async afterCall({ spec, call, errorKind }: FinishedCall): Promise<Record<string, unknown> | undefined> {
    const { project, session } = call;
    if (!['finish_coding_task', 'read_session_handoff'].includes(spec.name) || !project || !session || errorKind)
      return undefined;
    const followed = await this.followedBy({ ...call, project, session });
    return followed && { workflow: pointTo(followed, call.selector) };
  }
}

/** A branch's session is done with the run once the branch has returned. */
function pointTo({ run, branch }: Followed, selector: ToolCall['selector']): WorkflowPointer {
  const { workflowId: id, status, state, stepped } = run;
  if (status === 'completed' || branch?.returned) return { id, status: 'completed' };
  const activity = branch?.id ?? (inFlight(state).join(', ') || undefined);
  if (!stepped) return { id, status, activity, session_index: run.id };
  return {
    id,
    status,
    activity,
    next: continuation('call_runtime_tool', { tool: 'workflow_step', arguments: selector }),
  };
}
