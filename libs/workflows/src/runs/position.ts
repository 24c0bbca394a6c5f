// Where a run stands, from its state alone.
import type { Bag } from '../conditions/expression.js';
import { baseId } from '../definitions/model.js';
import { type Branch, RunState } from './run-state.js';

export function branchesInFlight({ fan }: RunState): Branch[] {
  return fan?.branches.filter(({ returned }) => !returned) ?? [];
}

export function sessionsOf(branches: Branch[]): string[] {
  return branches.flatMap(({ session }) => session?.id ?? []);
}

/** The ids of the branches in flight, or else of the current activity. */
export function inFlight(state: RunState): string[] {
  const branches = branchesInFlight(state).map(({ id }) => id);
  return branches.length > 0 || state.ended || !state.visit ? branches : [state.visit.activity];
}

/** The activities of each entry in the path, one for each branch. */
export function stagesOf({ path }: RunState): string[][] {
  return path.map((stage) => (typeof stage === 'string' ? [stage] : stage.map(baseId)));
}

export function completedOf(state: RunState): string[] {
  const open = inFlight(state);
  const last = [state.path.at(-1) ?? []].flat();
  return [...state.path.slice(0, -1).flat(), ...last.filter((id) => !open.includes(id))];
}

/** As a branch sees them, if one is given. */
export function variablesOf({ variables }: RunState, branch?: Branch): Bag {
  const element = branch?.element;
  return { ...variables, ...branch?.variables, ...(element && { [element.variable]: element.value }) };
}
