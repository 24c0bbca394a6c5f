import { DomainError } from '@farhand/protocol';
import { ToolInvoker } from '@farhand/tooling';
import type { INestApplicationContext } from '@nestjs/common';
import type { Library } from '../../definitions/library.js';
import { type Activity, EVIDENCE, TERMINAL } from '../../definitions/model.js';
import { verdictAhead } from '../../engine/gates.js';
import { entryPoints } from '../../engine/routing.js';
import { RunStore } from '../../runs/run-store.js';
import { Pilot, stuck } from './pilot.js';
import type { PretendedSession } from './pretended-session.js';
import { Reader } from './reader.js';
import { type Delivery, ToolClient } from './tool-client.js';

const MAX_VISITS = 200;
const DELIVERING = ['get_workflow', 'get_activity', 'get_technique', 'get_resource'];

export interface WalkOptions {
  /** `fresh`: an orchestrator, and a new worker whenever a batch ends. `reference`: one context throughout. */
  mode: 'fresh' | 'reference';
  contextTokens: number;
  /** Option ids, by checkpoint id. */
  choices: ReadonlyMap<string, string>;
  /** Also fetch for the steps that other results of the work would have led to. */
  everyBranch?: boolean;
  redispatch?: boolean;
}

export interface WalkReport {
  workflow: string;
  mode: WalkOptions['mode'];
  completed: boolean;
  error?: string;
  activities: string[];
  calls: number;
  /** Of the four tools that deliver definitions. */
  characters: number;
  contexts: number;
  by_tool: ToolClient['tally'];
  /** Each activity sent to a new worker, and then to the same one again. */
  redispatch?: { fresh: number; by_reference: number; saved_percent: number };
}

/** Runs a workflow through the real tools without doing its work, and fetches all that its steps need. */
export class Robot {
  private readonly client: ToolClient;
  /** Its calls are not counted in the walk's. */
  private readonly prober: ToolClient;
  private readonly path: string[] = [];
  private readonly resent = { fresh: 0, by_reference: 0 };
  private contexts = 1;

  constructor(
    private readonly app: INestApplicationContext,
    private readonly library: Library,
    private readonly session: PretendedSession,
    private readonly options: WalkOptions,
  ) {
    this.client = new ToolClient(app.get(ToolInvoker));
    this.prober = new ToolClient(app.get(ToolInvoker));
  }

  async walk(workflowId: string): Promise<WalkReport> {
    let error: string | undefined;
    try {
      await this.run(workflowId);
    } catch (failure) {
      if (!(failure instanceof DomainError)) throw failure;
      error = failure.explanation;
    }
    const { tally } = this.client;
    const { fresh, by_reference } = this.resent;
    return {
      ...{
        workflow: workflowId,
        mode: this.options.mode,
        completed: error === undefined,
        error,
        activities: this.path,
      },
      calls: Object.values(tally).reduce((sum, { calls }) => sum + calls, 0),
      characters: DELIVERING.reduce((sum, tool) => sum + (tally[tool]?.characters ?? 0), 0),
      contexts: this.contexts,
      by_tool: tally,
      redispatch:
        fresh > 0 ? { fresh, by_reference, saved_percent: Math.round(100 * (1 - by_reference / fresh)) } : undefined,
    };
  }

  private async run(workflow_id: string): Promise<void> {
    const { client, library, session, options } = this;
    const workflow = library.workflow(workflow_id);
    const context_mode = options.mode === 'fresh' ? 'fresh' : 'persistent';
    const { session_index } = await client.call('start_session', {
      workflow_id,
      context_mode,
      user_request: 'Walk the workflow.',
    });
    client.defaults = this.prober.defaults = { session_index };
    const store = this.app.get(RunStore);
    const pilot = new Pilot({
      client,
      store,
      library,
      workflow,
      session,
      choices: options.choices,
      runId: String(session_index),
    });
    const own = new Reader(client);
    await own.read('get_workflow');

    await client.call('next_activity', { activity_id: entryPoints(workflow)[0] ?? TERMINAL });
    let worker = options.mode === 'fresh' ? undefined : own;
    for (let due = await pilot.due(); due; due = await pilot.due()) {
      const { activity, branch } = due;
      if (this.path.push(activity.id) > MAX_VISITS) throw stuck(`It found no end in ${MAX_VISITS} activities.`);
      const request = { context_tokens: options.contextTokens, activity_id: branch };
      if (options.redispatch) await this.probe(request);
      // Each branch has a worker of its own.
      const isApart = branch !== undefined && options.mode === 'fresh';
      let delivery = isApart ? undefined : await worker?.read('get_activity', request).catch(ifExhausted);
      if (!worker || !delivery) {
        worker = new Reader(client, `worker-${this.contexts++}`);
        delivery = await worker.read('get_activity', request);
      }
      await work(due, delivery, worker, pilot, options.everyBranch ?? false);
      if (isApart || !delivery.mayContinue) worker = undefined;
      await pilot.leave(activity);
    }
    const { status } = await client.call('get_workflow_status');
    if (status !== 'completed') throw stuck(`It ended with the status ${String(status)}.`);
  }

  private async probe(request: object): Promise<void> {
    const args = { ...request, agent_id: `probe-${this.path.length}` };
    this.resent.fresh += (await this.prober.fetch('get_activity', args)).characters;
    this.resent.by_reference += (await this.prober.fetch('get_activity', args)).characters;
  }
}

async function work(
  { activity, branch }: { activity: Activity; branch?: string },
  { inlinedSteps }: Delivery,
  worker: Reader,
  pilot: Pilot,
  everyBranch: boolean,
): Promise<void> {
  const atEntry = { ...(await pilot.bag()), [EVIDENCE]: undefined };
  for (const step of activity.allSteps) {
    const isTaken = await pilot.pass(activity, step);
    const isNeeded = isTaken || (everyBranch && verdictAhead(activity, step, atEntry) !== false);
    if (step.kind === 'technique' && isNeeded && !inlinedSteps.includes(step.key))
      await worker.read('get_technique', { step_id: step.key, activity_id: branch });
  }
}

/** What a worker fetches after its activity counts towards its batch too, so the next one may be refused. */
function ifExhausted(error: unknown): undefined {
  if (error instanceof DomainError && error.details.error_kind === 'batch_exhausted') return undefined;
  throw error;
}
