// A fan opens all its branches in one turn. Each returns in a turn of its own, and turns on one run never overlap.
// So exactly one turn finds that no branch is left, and that turn enters the meeting point.
import { DomainError, clip } from '@farhand/protocol';
import { lookUp } from '../conditions/expression.js';
import { type FanMember, endsOf, slotsName } from '../definitions/model.js';
import { FanOverList } from '../format/workflow.schema.js';
import { branchesInFlight, inFlight } from '../runs/position.js';
import { type Branch, RunState, type Visit } from '../runs/run-state.js';
import type { Slot } from './slots.js';
import { Turn, branchesOutstanding } from './turn.js';
import { setVariables } from './variables.js';

/** Points the turn at what the caller says it is working on, which must be in flight. */
export function turnTo(turn: Turn, name: string | undefined): void {
  if (name === undefined) return;
  const { state } = turn;
  turn.branch = branchesInFlight(state).find(({ id }) => id === name);
  if (turn.branch || turn.visit?.activity === name) return;
  const in_flight = inFlight(state);
  const where = `The run is in ${in_flight.join(', ') || 'no activity'}`;
  const isBack = state.fan?.branches.some(({ id }) => id === name);
  throw new DomainError(
    'step_out_of_order',
    isBack ? `${name} has returned already. ${where}.` : `${where}, not in ${name}.`,
    'Go on from there. If you are a worker, stop and tell the orchestrator.',
    { details: { in_flight } },
  );
}

/** For what holds up the whole run, and so cannot happen in a branch. */
export function requireNoBranches(state: RunState): void {
  if (branchesInFlight(state).length > 0) throw branchesOutstanding(state, 'Make this call once they have.');
}

export function openFan(turn: Turn, fan: FanMember[]): void {
  const { state, workflow, limits } = turn;
  const lists = fan.map((member) => (member.over === undefined ? [member.activity] : elementsOf(turn, member)));
  const width = lists.reduce((sum, { length }) => sum + length, 0);
  if (width > limits.branches) throw tooWide('This fan', width, limits.branches);
  const branches = fan.flatMap((member, at) => {
    const { activity } = member;
    const elements = lists[at] ?? [];
    const worktree = turn.activity(activity).definition.worktree ?? false;
    const slots = elements.map((element, slot): Slot => ({ id: idOf(element, slot), result: null }));
    setVariables(turn, { [slotsName(activity)]: slots });
    return elements.map((value, slot): Branch => ({
      ...{ id: activity, activity, slot, worktree, variables: {}, visit: newVisit(activity), returned: false },
      ...(member.over !== undefined && { id: `${activity}#${slot}`, element: { variable: member.variable, value } }),
    }));
  });
  state.fan = { meetsAt: endsOf(fan, workflow.activities).join(), branches, source: turn.evidence?.fingerprint };
  state.path.push(branches.map(({ id }) => id));
  for (const { id } of branches) turn.record('activity_entered', { activity: id });
}

function elementsOf({ bag, limits }: Turn, { activity, over, maxInstances = Infinity }: FanOverList): unknown[] {
  const elements = lookUp(bag, over);
  const refusal = (fault: string, next: string): DomainError =>
    new DomainError('invalid_arguments', `${activity} runs once for each element of ${over}, ${fault}.`, next);
  if (!Array.isArray(elements)) throw refusal('which is not a list', 'Report it as one in this call.');
  if (elements.length === 0)
    throw refusal('which is empty', 'Report its elements, or the results that lead to another exit.');
  const most = Math.min(maxInstances, limits.branches);
  if (elements.length > most) throw tooWide(over, elements.length, most);
  const repeated = elements.map(idOf).find((id, at, ids) => ids.indexOf(id) < at);
  if (repeated !== undefined)
    throw refusal(`which has ${JSON.stringify(clip(repeated, 80))} twice`, 'Report each once.');
  return elements;
}

function tooWide(what: string, width: number, limit: number): DomainError {
  const cause = `${what} would open ${width} branches, and the most is ${limit}.`;
  return new DomainError('too_large', cause, 'Group the work into fewer elements, and report those in this call.');
}

function idOf(element: unknown, slot: number): string {
  const id = typeof element === 'object' ? lookUp({ element }, 'element.id') : element;
  return typeof id === 'string' || typeof id === 'number' ? String(id) : `#${slot}`;
}

export function newVisit(activity: string): Visit {
  return { activity, answers: [], delivered: [], frames: [{ pass: 1 }], handed: [] };
}
