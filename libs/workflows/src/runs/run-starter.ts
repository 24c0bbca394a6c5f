import { DomainError, redact } from '@farhand/protocol';
import type { ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { randomBytes } from 'node:crypto';
import type { Bag } from '../conditions/expression.js';
import type { Library } from '../definitions/library.js';
import { type Workflow, asksPeople } from '../definitions/model.js';
import { needsEvidence } from '../engine/gates.js';
import type { Turn } from '../engine/turn.js';
import { defaultsOf, firstOutsideValues } from '../engine/variables.js';
import { AgentContext } from './agent-context.entity.js';
import { hearFromChildren } from './child-reports.js';
import { Definitions, type Offered } from './definitions.js';
import { type Place, WorkflowOptions } from './run-host.js';
import type { RunState } from './run-state.js';
import { RunStore } from './run-store.js';
import type { WorkflowRun } from './run.entity.js';

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';
const FOLDER_VARIABLE = 'planning_folder_path';

interface Start extends Partial<Pick<RunState, 'agentId' | 'contextMode' | 'repo'>> {
  place: Place;
  offered: Offered;
  workflowId: string;
  /** Of the planning folder. `true` makes one up, and without it the run has its parent's folder or none. */
  slug?: string | true;
  request?: string;
  passed?: Bag;
  parent?: WorkflowRun;
  stepped?: boolean;
}

export function wantsFolder({ variables }: Workflow): boolean {
  return variables.has(FOLDER_VARIABLE);
}

@Injectable()
export class RunStarter {
  constructor(
    private readonly store: RunStore,
    private readonly definitions: Definitions,
    private readonly options: WorkflowOptions,
  ) {}

  /** The runs in a planning folder, the newest first. */
  bySlug({ principal: { ownerId } }: ToolCall, { key }: Place, slug: string): Promise<WorkflowRun[]> {
    return this.store.runs.find({ where: { ownerId, place: key, slug }, order: { createdAt: 'DESC' } });
  }

  async start({ principal }: ToolCall, start: Start): Promise<Turn> {
    const { place, offered, workflowId, parent, request } = start;
    const library = offered.libraryOf(workflowId);
    const workflow = library.workflow(workflowId);
    const objections = [
      needsEvidence(workflow) && !place.evidence ? noEvidence(workflowId) : undefined,
      firstOutsideValues(workflow, start.passed ?? {}),
    ].filter((objection) => objection !== undefined);
    if (objections[0] && this.options.enforce) throw objections[0];

    const id = await this.unusedIndex();
    const now = Date.now();
    const slug =
      start.slug === true
        ? `${new Date(now).toISOString().slice(0, 10)}-${workflowId}-${id.toLowerCase()}`
        : start.slug;
    const variables = {
      ...defaultsOf(workflow),
      ...(request !== undefined && { user_request: redact(request) }),
      ...start.passed,
    };
    const marker = {
      workflowId,
      sessionIndex: id,
      savedAt: new Date(now),
      variables: { user_request: variables.user_request },
    };
    const planningFolder =
      slug === undefined
        ? parent?.state.planningFolder
        : await place.makeFolder?.(slug, `${JSON.stringify(marker, null, 2)}\n`);
    const run: WorkflowRun = {
      ...{
        id,
        workflowId,
        ownerId: principal.ownerId,
        version: workflow.definition.version,
        parentId: parent?.id ?? null,
      },
      ...{ place: place.key, projectKey: place.projectKey ?? null, sessionId: place.sessionId ?? null },
      ...{ status: 'active', waitsForPerson: false, eventCount: 0, createdAt: now, updatedAt: now },
      slug: slug ?? parent?.slug ?? null,
      stepped: start.stepped ?? false,
      sourceDigest: offered.digest,
      secret: randomBytes(32).toString('hex'),
      state: {
        agentId: start.agentId ?? 'orchestrator',
        contextMode: start.contextMode ?? 'fresh',
        repo: start.repo ?? parent?.state.repo ?? place.repo,
        planningFolder,
        variables: {
          ...variables,
          ...(planningFolder && wantsFolder(workflow) && { [FOLDER_VARIABLE]: planningFolder }),
        },
        ...{ changed: [], path: [], skipped: [], artifacts: [], children: [], ended: false },
      },
    };
    return this.store.create(run, this.circumstances(library), async (turn, manager) => {
      await offered.pin(manager);
      turn.record('started', { version: run.version });
      for (const objection of objections) turn.object(objection);
      return turn;
    });
  }

  /** Whoever resumes is a new context. It gets the project's definitions as they are now, unless it could have edited a proof or a person out of them. */
  async resume(
    run: WorkflowRun,
    start: Pick<Start, 'offered' | 'agentId' | 'contextMode' | 'repo' | 'parent'> & { place?: Place },
  ): Promise<Turn> {
    const pinned = await this.definitions.pinnedFor(run);
    const isBound = run.sessionId !== null || asksPeople(pinned.libraryOf(run.workflowId).workflow(run.workflowId));
    const { libraryOf, digest: sourceDigest, pin } = isBound ? pinned : start.offered;
    const library = libraryOf(run.workflowId);
    const workflow = library.workflow(run.workflowId);
    const sessionId = start.place && (await sessionToJoin(run, workflow, start.place));
    if (sessionId && run.sessionId && sessionId !== run.sessionId)
      await this.moveChildren(run.id, run.sessionId, sessionId);
    return this.store.change(run.id, this.circumstances(library), async (turn, manager) => {
      await pin(manager);
      await hearFromChildren(turn, manager);
      const { state } = turn;
      turn.run.sessionId = sessionId ?? turn.run.sessionId;
      const seeded = Object.entries(defaultsOf(workflow)).filter(([name]) => !Object.hasOwn(state.variables, name));
      const { version } = workflow.definition;
      turn.record('resumed', {
        version,
        seeded: seeded.map(([name]) => name),
        definitions_changed: sourceDigest !== run.sourceDigest,
      });
      Object.assign(turn.run, { version, sourceDigest, parentId: start.parent?.id ?? run.parentId });
      Object.assign(state.variables, Object.fromEntries(seeded));
      state.agentId = start.agentId ?? state.agentId;
      state.contextMode = start.contextMode ?? state.contextMode;
      state.repo = start.repo ?? state.repo;
      await manager.delete(AgentContext, { runId: run.id, agentId: state.agentId });
      return turn;
    });
  }

  /** Those that can go on in the new session hold it back, as they did the old one. */
  private async moveChildren(parentId: string, from: string, to: string): Promise<void> {
    for (const child of await this.store.runs.findBy({ parentId, sessionId: from })) {
      await this.moveChildren(child.id, from, to);
      if (child.status === 'completed') continue;
      const library = await this.definitions.libraryOfRun(child);
      if (!needsEvidence(library.workflow(child.workflowId)))
        await this.store.change(child.id, this.circumstances(library), ({ run }) => (run.sessionId = to));
    }
  }

  private circumstances(library: Library): Turn['circumstances'] {
    return { library, enforce: this.options.enforce };
  }

  private async unusedIndex(): Promise<string> {
    const id = [...randomBytes(6)].map((byte) => BASE32.charAt(byte % 32)).join('');
    return (await this.store.runs.existsBy({ id })) ? this.unusedIndex() : id;
  }
}

/**
 * A run leaves no open session, which would be rid of its unfinished workflow. One with gates leaves none at all, since
 * they would pass in a new session whatever the old one had changed.
 */
async function sessionToJoin(run: WorkflowRun, workflow: Workflow, place: Place): Promise<string | undefined> {
  const { sessionId: own, status } = run;
  if (own === null || (place.sessionId ?? own) === own) return place.sessionId;
  if (status === 'completed') return undefined;
  if (!(await place.isClosed?.(own))) {
    const cause = `That folder's run belongs to the coding session ${own}, which is open.`;
    throw new DomainError('step_out_of_order', cause, 'Go on in that session, or name another folder.');
  }
  if (!needsEvidence(workflow)) return place.sessionId;
  const cause = `That folder's run has gates on the work of the coding session ${own}, which is closed.`;
  throw new DomainError('step_out_of_order', cause, 'Name another folder, to start the workflow anew.');
}

function noEvidence(workflowId: string): DomainError {
  const next = "Start it with work_on_project on a Farhand server, or give start_session that session's session_id.";
  return new DomainError('evidence_missing', `${workflowId} has gates that read a coding session's evidence.`, next);
}
