import { type Bag, holds } from '../conditions/expression.js';
import { type Activity, type Exit, TERMINAL, type Workflow, baseId } from '../definitions/model.js';
import type { Answer } from '../runs/run-state.js';
import { readsEvidence } from './gates.js';

/** An exit, or a move that needs none: into the first activity, or from the last one to the end. */
export type Way = Pick<Exit, 'to'> & Partial<Exit>;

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
  // A later pass of a loop asks the same question again, unless it is about another element of a list.
  const questionOf = ({ checkpoint, about = '' }: Answer): string => `${baseId(checkpoint)}#${about}`;
  const latest = new Map(answers.map((answer) => [questionOf(answer), answer]));
  const ways = answers.filter((answer) => answer.effect?.exit && latest.get(questionOf(answer)) === answer);
  return ways.findLast(({ person }) => person !== undefined) ?? ways.at(-1);
}

/** A run outlives edits to its definition, and an answer from before exits had names gives the exit's target. */
export function exitOf({ exits }: Activity, answer: Answer | undefined): Exit | undefined {
  const name = answer?.effect?.exit;
  return name === undefined ? undefined : (exits.find(({ id }) => id === name) ?? exits.find(({ to }) => to === name));
}

/** The deciding answer, if its exit ends the activity's remaining steps. */
export function endingAnswer(activity: Activity, answers: Answer[]): Answer | undefined {
  const answer = decidingAnswer(answers);
  return exitOf(activity, answer)?.immediate ? answer : undefined;
}

/** The ways by which a run may leave this activity, the likeliest first. There is none while each lacks its evidence. */
export function openWays(workflow: Workflow, activity: Activity, { bag, answers, skipped }: Position): Way[] {
  const chosen = exitOf(activity, decidingAnswer(answers));
  if (chosen) return [chosen];
  const all = [...workflow.activities.values()];
  // A workflow with no exits at all is a menu of activities.
  if (all.every(({ exits }) => exits.length === 0))
    return [...all.filter((other) => other !== activity).map(({ id }) => id), TERMINAL].map((to) => ({ to }));
  const passed = new Set<string>();
  const from = (start: Activity): Way[] =>
    waysOut(start, bag).flatMap((way) => {
      const { to } = way;
      if (typeof to !== 'string' || !skipped.includes(to) || passed.has(to)) return way;
      passed.add(to);
      const next = workflow.activities.get(to);
      return next ? [...from(next), way] : way;
    });
  return from(activity);
}

/** Where no exit ends the search, the workflow is at its end, but never in place of evidence. */
function waysOut({ exits }: Activity, bag: Bag): Way[] {
  const open: Way[] = [];
  for (const exit of exits) {
    if (exit.takenBy === 'answer' || !holds(exit.when, bag) || (exit.unless && holds(exit.unless, bag))) continue;
    open.push(exit);
    if (exit.takenBy !== 'choice') return open;
  }
  return exits.some(({ when }) => readsEvidence(when) && !holds(when, bag)) ? open : [...open, { to: TERMINAL }];
}
