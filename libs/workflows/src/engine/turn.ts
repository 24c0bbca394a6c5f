import { DomainError } from '@farhand/protocol';
import type { Bag } from '../conditions/expression.js';
import type { Library } from '../definitions/library.js';
import { type Activity, EVIDENCE, type Workflow } from '../definitions/model.js';
import { DefinitionError } from '../definitions/problems.js';
import type { EventType, RunEvent } from '../runs/run-event.entity.js';
import type { Evidence } from '../runs/run-host.js';
import type { ChildReport, RunState, Visit } from '../runs/run-state.js';
import type { WorkflowRun } from '../runs/run.entity.js';

export interface Circumstances {
  library: Library;
  enforce: boolean;
  evidence?: Evidence;
  agentId?: string;
  howToAsk?: string;
}

/** One call's work on one run. All that it changes is stored together, or, if it throws, not at all. */
export class Turn {
  readonly now = Date.now();
  readonly warnings: string[] = [];
  readonly events: RunEvent[] = [];
  readonly childReports: ChildReport[] = [];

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

  get workflow(): Workflow {
    return this.library.workflow(this.run.workflowId);
  }

  /** What gates read. */
  get bag(): Bag {
    return { ...this.state.variables, [EVIDENCE]: this.circumstances.evidence?.facts };
  }

  get current(): { activity: Activity; visit: Visit } {
    const { visit } = this.state;
    if (visit) return { activity: this.activity(visit.activity), visit };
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

  record(type: EventType, data: Record<string, unknown> = {}): void {
    const where = { activity: this.state.visit?.activity, agent_id: this.circumstances.agentId };
    this.events.push({
      runId: this.run.id,
      number: ++this.run.eventCount,
      type,
      at: this.now,
      data: { ...where, ...data },
    });
  }

  recordCall(tool: string, errorKind?: string): void {
    this.record('call', { tool, error_kind: errorKind });
    this.state.untraced ??= { from: this.run.eventCount, n: 0, t0: this.now };
    this.state.untraced.n++;
  }
}
