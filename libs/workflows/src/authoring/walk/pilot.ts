import { DomainError } from '@farhand/protocol';
import { isDeepStrictEqual } from 'node:util';
import { type Bag, holds, withValue } from '../../conditions/expression.js';
import type { Library } from '../../definitions/library.js';
import {
  type Activity,
  CHILD_RUN,
  type CheckpointStep,
  EVIDENCE,
  type Step,
  type Workflow,
  baseId,
  checkpointsOf,
} from '../../definitions/model.js';
import { answer } from '../../engine/checkpoints.js';
import { type Proof, proofsOf, verdictOn, writesOf } from '../../engine/gates.js';
import { decidingAnswer, legalTargets } from '../../engine/routing.js';
import { assignmentsOf, decidedByPeople } from '../../engine/variables.js';
import type { CheckpointOption } from '../../format/activity.schema.js';
import type { RunState } from '../../runs/run-state.js';
import type { RunStore } from '../../runs/run-store.js';
import type { PretendedSession } from './pretended-session.js';
import { costOf, possibleOutcomes } from './steering.js';
import { type ToolClient, refusal } from './tool-client.js';

interface Flight {
  client: ToolClient;
  store: RunStore;
  library: Library;
  workflow: Workflow;
  session: PretendedSession;
  choices: ReadonlyMap<string, string>;
  runId: string;
}

export function stuck(cause: string): DomainError {
  return new DomainError('workflow_invalid', cause, 'Look at its transitions, or steer it with --choose.');
}

/** The robot's decisions: it answers checkpoints, and makes up the results of the work so that they lead to the end. */
export class Pilot {
  private readonly notOurs: Set<string>;
  private readonly entered = new Set<Step>();
  private unreported: Bag = {};

  constructor(private readonly flight: Flight) {
    this.notOurs = new Set([...decidedByPeople(flight.workflow), CHILD_RUN]);
  }

  async bag(): Promise<Bag> {
    return { ...(await this.state()).variables, ...this.unreported, [EVIDENCE]: this.flight.session.facts };
  }

  /** Whether the step is taken. A loop's body is passed once, even if the work, being pretended, gave it no items. */
  async pass(activity: Activity, step: Step): Promise<boolean> {
    const bag = await this.bag();
    if (step.loops.length === 0) this.entered.clear();
    const isOpen = holds(step.gate, bag) && step.loops.every((loop) => this.entered.has(loop));
    if (!isOpen || decidingAnswer((await this.state()).visit?.answers ?? [])) return false;
    if (step.kind === 'loop') this.entered.add(step);
    if (step.kind === 'checkpoint') {
      await this.answer(activity, step);
      return true;
    }
    const assigned = Object.entries(assignmentsOf(step, bag)).filter(([name]) => !this.notOurs.has(name));
    await this.adopt(assigned.reduce((changed, [path, value]) => withValue(changed, path, value), bag));
    return true;
  }

  /** Returns where it went. The results that it makes up may open more checkpoints, which the server then names. */
  async leave(activity: Activity): Promise<string> {
    const checkpoints = checkpointsOf(activity);
    for (let attempts = checkpoints.length; ; attempts--) {
      const activity_id = await this.steer(activity);
      const result = await this.flight.client.try('next_activity', { activity_id, variables_changed: this.unreported });
      if (result.success) {
        this.unreported = {};
        if (!result.output.resumed) return activity_id;
      }
      const { answers = [] } = (await this.state()).visit ?? {};
      const unanswered = checkpoints.filter(
        ({ id }) => !answers.some(({ checkpoint }) => baseId(checkpoint) === baseId(id)),
      );
      const [owed] = result.success
        ? unanswered.map(({ id }) => id)
        : ((result.output.unanswered_checkpoints ?? []) as string[]);
      const step = checkpoints.find(({ id }) => id === owed);
      if (!step || attempts === 0)
        throw result.success ? stuck(`It cannot leave ${activity.id}.`) : refusal('next_activity', result);
      await this.answer(activity, step);
    }
  }

  /** The fewest changes that reach the best target. Among new activities, that is where the run would go by itself, or else the default. */
  private async steer(activity: Activity): Promise<string> {
    const { workflow } = this.flight;
    const { path, visit, skipped } = await this.state();
    const proofs = activity.allSteps.flatMap(proofsOf);
    const edges = [...activity.decisions.flat(), ...activity.transitions];
    const expressions = [
      ...edges.flatMap(({ condition }) => condition ?? []),
      ...proofs.map(({ expression }) => expression),
    ];
    const fallback = activity.transitions.find(({ isDefault }) => isDefault)?.to;
    let best: { target: string; cost: number; bag: Bag } | undefined;
    for (const bag of possibleOutcomes(
      await this.bag(),
      expressions,
      (name) => !this.notOurs.has(name),
      writesOf(activity.steps),
    )) {
      if (!areMet(proofs, bag)) continue;
      const isFirst = best === undefined;
      for (const target of legalTargets(workflow, activity, { bag, skipped, answers: visit?.answers ?? [] })) {
        const cost = costOf(workflow, path, target) + (isFirst || target === fallback ? 0 : 0.001);
        if (cost < (best?.cost ?? Infinity)) best = { target, cost, bag };
      }
      if (best?.cost === 0) break;
    }
    if (!best) throw stuck(`No result of ${activity.id} leads to an activity that exists, or to the end.`);
    await this.adopt(best.bag);
    return best.target;
  }

  private async answer(activity: Activity, step: CheckpointStep): Promise<void> {
    const { client, store, library, runId } = this.flight;
    const proofs = activity.allSteps.filter(({ order }) => order < step.order).flatMap(proofsOf);
    for (const bag of possibleOutcomes(
      await this.bag(),
      proofs.map(({ expression }) => expression),
      (name) => name === EVIDENCE,
      new Set(),
    )) {
      if (!areMet(proofs, bag)) continue;
      await this.adopt(bag);
      break;
    }
    const yielded = await client.try('yield_checkpoint', {
      checkpoint_id: step.id,
      variables_changed: this.unreported,
    });
    if (!yielded.success && yielded.output.error_kind === 'gate_closed') return;
    if (!yielded.success) throw refusal('yield_checkpoint', yielded);
    this.unreported = {};
    if (yielded.output.status === 'replayed') return;

    const { condition_met } = await client.call('present_checkpoint');
    const option_id = await this.choose(activity, step);
    if (step.answeredBy)
      await store.change(runId, { library, enforce: true }, (turn) => answer(turn, option_id, 'robot'));
    else await client.call('respond_checkpoint', condition_met === false ? { condition_not_met: true } : { option_id });
    await client.call('resume_checkpoint');
  }

  /** The default or the first, unless it turns back or gives up. Each return to an activity tries the next. */
  private async choose(
    activity: Activity,
    { id, options, defaultOption }: CheckpointStep,
  ): Promise<string | undefined> {
    const { workflow, choices } = this.flight;
    const { path } = await this.state();
    const staying = activity.transitions.length + activity.decisions.length > 0 ? 0 : 1;
    const cost = ({ effect }: CheckpointOption): number =>
      effect?.transitionTo ? costOf(workflow, path, effect.transitionTo) : staying;
    const ranked = options.toSorted(
      (a, b) => cost(a) - cost(b) || Number(b.id === defaultOption) - Number(a.id === defaultOption),
    );
    const returns = path.filter((entered) => entered === activity.id).length - 1;
    return (
      (returns === 0 ? choices.get(baseId(id)) : undefined) ?? ranked[Math.max(0, returns - 1) % ranked.length]?.id
    );
  }

  private async adopt({ [EVIDENCE]: facts, ...variables }: Bag): Promise<void> {
    const known = (await this.state()).variables;
    this.flight.session.facts = facts as Bag;
    this.unreported = Object.fromEntries(
      Object.entries(variables).filter(([name, value]) => !isDeepStrictEqual(known[name], value)),
    );
  }

  private async state(): Promise<RunState> {
    const run = await this.flight.store.runs.findOneBy({ id: this.flight.runId });
    if (!run) throw new Error("The walk's run is gone from its own database.");
    return run.state;
  }
}

function areMet(proofs: Proof[], bag: Bag): boolean {
  return proofs.every(({ step, expression }) => verdictOn(step, bag, () => false) === false || holds(expression, bag));
}
