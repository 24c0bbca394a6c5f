import { DomainError, continuation } from '@farhand/protocol';
import { type SessionWorkflows, type WorkflowStart } from '@farhand/session-lifecycle';
import {
  type CallListener,
  CallObserver,
  type FinishedCall,
  type ProjectHandle,
  type ToolCall,
} from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { Definitions } from '../runs/definitions.js';
import { RunHost } from '../runs/run-host.js';
import { RunStarter, wantsFolder } from '../runs/run-starter.js';
import { RunStore } from '../runs/run-store.js';
import type { WorkflowRun } from '../runs/run.entity.js';

/** The run that a coding session follows. */
@Injectable()
@CallObserver()
export class SessionRuns implements SessionWorkflows, CallListener {
  constructor(
    private readonly store: RunStore,
    private readonly starter: RunStarter,
    private readonly definitions: Definitions,
    private readonly host: RunHost,
  ) {}

  latest(sessionId: string): Promise<WorkflowRun | null> {
    return this.store.runs.findOne({ where: { sessionId, stepped: true }, order: { createdAt: 'DESC' } });
  }

  async prepare(
    call: ToolCall,
    project: ProjectHandle,
    instruction: string,
    workflowId?: string,
  ): Promise<WorkflowStart> {
    const latest = call.session ? await this.latest(call.session.id) : null;
    if (latest && latest.status !== 'completed') {
      if ((workflowId ?? latest.workflowId) !== latest.workflowId) {
        const cause = `This session's run of ${latest.workflowId} is not complete.`;
        throw new DomainError('step_out_of_order', cause, 'Go on with workflow_step, or open a new session.');
      }
      const offered = await this.definitions.pinnedFor(latest);
      return async (_inSession, selector) => pointTo((await this.starter.resume(latest, { offered })).run, selector);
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
      return pointTo((await this.starter.start(inSession, start)).run, selector);
    };
  }

  /** A verdict on the evidence must not pass for the end of a process that is still under way. */
  async afterCall({ spec, call, errorKind }: FinishedCall): Promise<Record<string, unknown> | undefined> {
    if (!['finish_coding_task', 'read_session_handoff'].includes(spec.name) || !call.session || errorKind)
      return undefined;
    const run = await this.latest(call.session.id);
    return run ? { workflow: pointTo(run, call.selector) } : undefined;
  }
}

function pointTo(
  { workflowId, status, state }: WorkflowRun,
  selector: ToolCall['selector'],
): Awaited<ReturnType<WorkflowStart>> {
  if (status === 'completed') return { id: workflowId, status };
  const next = continuation('call_runtime_tool', { tool: 'workflow_step', arguments: selector });
  return { id: workflowId, status, activity: state.visit?.activity, next };
}
