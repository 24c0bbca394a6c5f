import { DomainError } from '@farhand/protocol';
import { isDeepStrictEqual } from 'node:util';
import { type Bag, holds, lookUp, withValue } from '../../conditions/expression.js';
import type { Library } from '../../definitions/library.js';
import {
  type Activity,
  type CheckpointStep,
  EVIDENCE,
  type Step,
  type Workflow,
  activitiesOf,
  baseId,
  checkpointsOf,
  slotsName,
} from '../../definitions/model.js';
import { answer } from '../../engine/checkpoints.js';
import { turnTo } from '../../engine/fans.js';
import { type Proof, proofsOf, verdictOn, writesOf } from '../../engine/gates.js';
import { type Way, endingAnswer, openWays } from '../../engine/routing.js';
import { assignmentsOf, decidedByPeople, keptByServer } from '../../engine/variables.js';
import type { CheckpointOption } from '../../format/activity.schema.js';
import { branchesInFlight, stagesOf, variablesOf } from '../../runs/position.js';
import type { Answer, Branch, RunState } from '../../runs/run-state.js';
import type { RunStore } from '../../runs/run-store.js';
import type { PretendedSession } from './pretended-session.js';
import { costOf, possibleOutcomes, withElements } from './steering.js';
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
  return new DomainError('workflow_invalid', cause, 'Look at its exits, or steer it with --choose.');
}

/** The robot's decisions: it answers checkpoints, and makes up the results of the work so that they lead to the end. */
export class Pilot {
  private readonly notOurs: Set<string>;
  private readonly entered = new Set<Step>();
  private unreported: Bag = {};
  private branch?: Branch;

  constructor(private readonly flight: Flight) {
    this.notOurs = new Set([...decidedByPeople(flight.workflow), ...keptByServer(flight.workflow)]);
    this.notOurs.delete(EVIDENCE);
  }

  /** What to do next: the current activity, or the first branch in flight. It stands in for a branch's worktree. */
  async due(): Promise<{ activity: Activity; branch?: string } | undefined> {
    const { store, library, runId, workflow } = this.flight;
    const state = await this.state();
    const [branch] = branchesInFlight(state);
    this.branch = branch;
    if (branch?.worktree) {
      await store.change(runId, { library, enforce: true }, (turn) => {
        turnTo(turn, branch.id);
        if (turn.branch) turn.branch.session = { id: 'pretended', project: 'pretended', gitBranch: 'pretended' };
      });
    }
    const activity = state.ended ? undefined : workflow.activities.get((branch ?? state.visit)?.activity ?? '');
    return activity && { activity, branch: branch?.id };
  }

  async bag(): Promise<Bag> {
    return { ...(await this.known()), ...this.unreported, [EVIDENCE]: this.flight.session.facts };
  }

  /** Whether the step is taken. A loop's body is passed once, even if the work, being pretended, gave it no items. */
  async pass(activity: Activity, step: Step): Promise<boolean> {
    const bag = await this.bag();
    if (step.loops.length === 0) this.entered.clear();
    const isOpen = holds(step.gate, bag) && step.loops.every((loop) => this.entered.has(loop));
    if (!isOpen || endingAnswer(activity, await this.answers())) return false;
    if (step.kind === 'loop') this.entered.add(step);
    if (step.kind === 'checkpoint') {
      await this.answer(activity, step);
      return true;
    }
    const assigned = Object.entries(assignmentsOf(step, bag)).filter(([name]) => this.isOurs(name));
    await this.adopt(assigned.reduce((changed, [path, value]) => withValue(changed, path, value), bag));
    return true;
  }

  /** The results that it makes up may open more checkpoints, which the server then names. */
  async leave(activity: Activity): Promise<void> {
    const checkpoints = checkpointsOf(activity);
    if (this.branch) await this.prepareMeeting(this.branch);
    for (let attempts = checkpoints.length; ; attempts--) {
      const { id: exit, to } = await this.steer(activity);
      const result = await this.flight.client.try('next_activity', {
        ...{ activity_id: typeof to === 'string' ? to : activitiesOf(to), from_activity: this.branch?.id },
        // With an exit, naming the current activity again would be refused, and not resume it.
        exit: to === activity.id ? undefined : exit,
        variables_changed: this.unreported,
      });
      if (result.success) {
        this.unreported = {};
        if (!result.output.resumed) return;
      }
      const answers = await this.answers();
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

  private async steer(activity: Activity): Promise<Way> {
    const best = await this.plan(activity, (name) => this.isOurs(name));
    if (!best) throw stuck(`No result of ${activity.id} leads to an activity that exists, or to the end.`);
    await this.adopt(best.bag);
    return best.way;
  }

  /** The exits of a meeting point may read what a branch returned, and by then it is too late to make that up. */
  private async prepareMeeting({ activity, slot }: Branch): Promise<void> {
    const meeting = this.flight.workflow.activities.get((await this.state()).fan?.meetsAt ?? '');
    const best = meeting && (await this.plan(meeting, () => true));
    const result = best && lookUp(best.bag, `${slotsName(activity)}.${slot}.result`);
    await this.adopt({ ...(await this.bag()), ...(result as Bag | undefined) });
  }

  /** The fewest changes that reach the best target. Among new activities, that is where the run would go by itself, or else the default. */
  private async plan(
    activity: Activity,
    mayChange: (name: string) => boolean,
  ): Promise<{ way: Way; bag: Bag } | undefined> {
    const { workflow } = this.flight;
    const state = await this.state();
    const path = stagesOf(state).flat();
    const position = { skipped: this.branch ? [] : state.skipped, answers: await this.answers() };
    const proofs = activity.allSteps.flatMap(proofsOf);
    const expressions = [
      ...activity.exits.flatMap(({ when, unless }) => [when ?? [], unless ?? []].flat()),
      ...proofs.map(({ expression }) => expression),
    ];
    const fallback = activity.exits.findLast(({ takenBy }) => takenBy === 'default')?.to;
    const outcomes = possibleOutcomes(
      await this.bag(),
      expressions,
      mayChange,
      writesOf(activity.steps),
      workflow.variables,
    );
    let best: { way: Way; cost: number; bag: Bag } | undefined;
    for (const outcome of outcomes) {
      if (!areMet(proofs, outcome)) continue;
      const isFirst = best === undefined;
      for (const way of openWays(workflow, activity, { ...position, bag: outcome })) {
        const bag = withElements(outcome, way.to);
        if (bag !== outcome && !openWays(workflow, activity, { ...position, bag }).includes(way)) continue;
        const cost = costOf(workflow, path, way.to) + (isFirst || way.to === fallback ? 0 : 0.001);
        if (cost < (best?.cost ?? Infinity)) best = { way, cost, bag };
      }
      if (best?.cost === 0) break;
    }
    return best;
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
    const path = stagesOf(await this.state()).flat();
    const staying = activity.exits.some(({ takenBy }) => takenBy !== 'answer') ? 0 : 1;
    const cost = ({ effect }: CheckpointOption): number => {
      const exit = activity.exits.find(({ id: name }) => name === effect?.exit);
      return exit ? costOf(workflow, path, exit.to) : staying;
    };
    const ranked = options.toSorted(
      (a, b) => cost(a) - cost(b) || Number(b.id === defaultOption) - Number(a.id === defaultOption),
    );
    const returns = path.filter((entered) => entered === activity.id).length - 1;
    return (
      (returns === 0 ? choices.get(baseId(id)) : undefined) ?? ranked[Math.max(0, returns - 1) % ranked.length]?.id
    );
  }

  private async adopt({ [EVIDENCE]: facts, ...variables }: Bag): Promise<void> {
    const known = await this.known();
    this.flight.session.facts = facts as Bag;
    this.unreported = Object.fromEntries(
      Object.entries(variables).filter(([name, value]) => !isDeepStrictEqual(known[name], value)),
    );
  }

  private isOurs(name: string): boolean {
    return !this.notOurs.has(name) && name !== this.branch?.element?.variable;
  }

  private async known(): Promise<Bag> {
    return variablesOf(await this.state(), this.branch);
  }

  private async answers(): Promise<Answer[]> {
    return (this.branch ?? (await this.state())).visit?.answers ?? [];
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
