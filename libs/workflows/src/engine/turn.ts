import type { Bag } from '../conditions/expression.js';
import type { Library } from '../definitions/library.js';
import { type Activity, EVIDENCE, type Workflow } from '../definitions/model.js';
import { DefinitionError } from '../definitions/problems.js';
import { DomainError, clip, unlessEmpty } from '@farhand/protocol';
import { DEFAULT_LIMITS, type Limits } from '../runs/limits.js';
import { branchesInFlight, inFlight, variablesOf } from '../runs/position.js';
import type { EventType, RunEvent } from '../runs/run-event.entity.js';
import type { Evidence } from '../runs/run-host.js';
import type { Branch, ChildReport, RunState, Visit } from '../runs/run-state.js';
import type { WorkflowRun } from '../runs/run.entity.js';
import { SESSION_GONE, areBranchesReady } from './slots.js';

export interface Circumstances {
  library: Library;
  enforce: boolean;
  limits?: Limits;
  evidence?: Evidence;
  /** The run's session is closed, so what a person was asked about may have changed unseen. */
  isSourceGone?: boolean;
  /** By the id of each branch's own session. */
  branchEvidence?: ReadonlyMap<string, Evidence | undefined>;
  projectId?: string;
  agentId?: string;
  howToAsk?: string;
}

/** One call's work on one run. All that it changes is stored together, or, if it throws, not at all. */
export class Turn {
  readonly now = Date.now();
  readonly warnings: string[] = [];
  readonly events: RunEvent[] = [];
  readonly childReports: ChildReport[] = [];
  /** The branch that the call is about. Its visit, variables and evidence then stand in for the run's. */
  branch?: Branch;

  constructor(
    readonly run: WorkflowRun,
    readonly circumstances: Circumstances,
  ) {}

  get state(): RunState {
    return this.run.state;
  }

  get library(): Library {
    return this.circumstances.library;
  }

  get limits(): Limits {
    return this.circumstances.limits ?? DEFAULT_LIMITS;
  }

  get workflow(): Workflow {
    return this.library.workflow(this.run.workflowId);
  }

  get variables(): Bag {
    return variablesOf(this.state, this.branch);
  }

  get evidence(): Evidence | undefined {
    const { branch, circumstances } = this;
    return branch?.worktree ? circumstances.branchEvidence?.get(branch.session?.id ?? '') : circumstances.evidence;
  }

  /** What a person answers about: the source of the run's session, and of each branch that has returned. */
  get source(): string | undefined {
    const { evidence, isSourceGone } = this.circumstances;
    const own = isSourceGone ? SESSION_GONE : evidence?.fingerprint;
    const ofBranches = this.state.fan?.branches.flatMap(({ seen }) => seen?.fingerprint ?? []) ?? [];
    return own && [own, ...ofBranches].join();
  }

  /** What gates read. */
  get bag(): Bag {
    const facts = this.evidence?.facts;
    return { ...this.variables, [EVIDENCE]: facts && { branches_ready: areBranchesReady(this.state), ...facts } };
  }

  /** There is none before the first activity, or among branches until one is named. */
  get visit(): Visit | undefined {
    return this.branch?.visit ?? (branchesInFlight(this.state).length > 0 ? undefined : this.state.visit);
  }

  get current(): { activity: Activity; visit: Visit } {
    const { visit } = this;
    if (visit) return { activity: this.activity(visit.activity), visit };
    if (this.state.fan) {
      const next = this.run.stepped ? 'Call workflow_step with no report.' : 'Name yours as activity_id.';
      throw branchesOutstanding(this.state, next);
    }
    const first = this.workflow.definition.initialActivity ?? 'an activity';
    const next = this.run.stepped
      ? 'Call workflow_step with no report, for the first steps.'
      : `Call next_activity with ${first}.`;
    throw new DomainError('step_out_of_order', 'The run is in no activity yet.', next);
  }

  activity(id: string): Activity {
    const { activities, dropped } = this.workflow;
    const activity = activities.get(id);
    if (activity) return activity;
    const problems = dropped.filter(({ file }) => file.replace(/^.*\/\d+-|\.ya?ml$/g, '') === id);
    if (problems.length > 0) throw new DefinitionError(problems);
    const next = `It has: ${[...activities.keys()].join(', ')}.`;
    throw new DomainError('illegal_transition', `${this.run.workflowId} has no activity ${JSON.stringify(id)}.`, next);
  }

  /** Refuses the call or, where enforcement is off, lets it pass with a warning. */
  object(objection: DomainError): void {
    if (this.circumstances.enforce) throw objection;
    this.warnings.push(objection.explanation);
    this.record('violation', { kind: objection.kind, detail: objection.message });
  }

  record(type: EventType, data: Record<string, unknown> = {}): RunEvent {
    const where = { activity: this.branch?.id ?? this.visit?.activity, agent_id: this.circumstances.agentId };
    const event = {
      runId: this.run.id,
      number: ++this.run.eventCount,
      type,
      at: this.now,
      data: { ...where, ...data },
    };
    this.events.push(event);
    return event;
  }

  /** Returns what notes the end of the call: how long it took, where it left the run, and what it warned of. */
  recordCall(tool: string, since: number, error?: DomainError): () => void {
    const { data } = this.record('call', { tool, error_kind: error?.kind, error: error && clip(error.message, 300) });
    this.state.untraced ??= { from: this.run.eventCount, n: 0, t0: this.now };
    this.state.untraced.n++;
    return () => {
      data.ms = Date.now() - since;
      data.activity = this.branch?.id ?? inFlight(this.state).join(', ');
      data.warnings = unlessEmpty([...new Set(this.warnings)].slice(0, 10).map((warning) => clip(warning, 300)));
    };
  }
}

export function branchesOutstanding(state: RunState, next: string): DomainError {
  const outstanding = inFlight(state);
  const cause = `${state.fan?.meetsAt ?? ''} is entered when these branches have returned: ${outstanding.join(', ')}.`;
  return new DomainError('step_out_of_order', cause, next, { details: { outstanding } });
}
