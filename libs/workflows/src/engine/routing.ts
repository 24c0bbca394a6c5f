import { type Bag, holds } from '../conditions/expression.js';
import { type Activity, type Edge, TERMINAL, type Workflow, baseId, targetsOf } from '../definitions/model.js';
import type { Answer } from '../runs/run-state.js';
import { readsEvidence } from './gates.js';

interface Position {
  bag: Bag;
  answers: Answer[];
  skipped: string[];
}

export function entryPoints({ definition, activities }: Workflow): string[] {
  return definition.initialActivity === undefined ? [...activities.keys()] : [definition.initialActivity];
}

/** The answer that says where to go next, if there is one: a person's before any other, and then the latest. */
export function decidingAnswer(answers: Answer[]): Answer | undefined {
  const latest = new Map(answers.map((answer) => [baseId(answer.checkpoint), answer]));
  const ways = answers.filter(
    (answer) => answer.effect?.transitionTo && latest.get(baseId(answer.checkpoint)) === answer,
  );
  return ways.findLast(({ person }) => person !== undefined) ?? ways.at(-1);
}

/** Where a run may go from this activity, the likeliest first. Empty while every way out lacks its evidence. */
export function legalTargets(workflow: Workflow, activity: Activity, { bag, answers, skipped }: Position): string[] {
  const chosen = decidingAnswer(answers)?.effect?.transitionTo;
  if (chosen) return [chosen];
  const all = [...workflow.activities.values()];
  // A workflow with no graph at all is a menu of activities.
  if (all.every((other) => targetsOf(other).length === 0))
    return [...all.filter((other) => other !== activity).map(({ id }) => id), TERMINAL];

  const passed = new Set<string>();
  const from = (start: Activity): string[] =>
    routesOut(start, bag).flatMap((target) => {
      const next = skipped.includes(target) && !passed.has(target) ? workflow.activities.get(target) : undefined;
      passed.add(target);
      return next ? [...from(next), target] : [target];
    });
  return [...new Set(from(activity))];
}

/** Decisions come first, and a branch with no target falls through. With no way on, the workflow is at its end. */
function routesOut({ decisions, transitions }: Activity, bag: Bag): string[] {
  const targets: string[] = [];
  const groups = [...decisions, transitions];
  for (const edges of groups) {
    const open = openEdges(edges, bag);
    targets.push(...open.flatMap(({ to }) => to ?? []));
    if (open.length > 0 && open.every(({ to }) => to !== undefined)) return targets;
  }
  const awaitsEvidence = groups
    .flat()
    .some(({ to, condition }) => to !== undefined && readsEvidence(condition) && !holds(condition, bag));
  return awaitsEvidence ? targets : [...targets, TERMINAL];
}

/** The first edge whose condition holds, else the default. One with neither is the agent's to choose. */
function openEdges(edges: Edge[], bag: Bag): Edge[] {
  const open: Edge[] = [];
  for (const edge of edges) {
    if (edge.condition && holds(edge.condition, bag)) return [...open, edge];
    if (!edge.condition && !edge.isDefault) open.push(edge);
  }
  // A default is taken even if its own condition is false, but never in place of evidence.
  const fallback = edges.find(({ isDefault, condition }) => isDefault && !readsEvidence(condition));
  return fallback ? [...open, fallback] : open;
}
