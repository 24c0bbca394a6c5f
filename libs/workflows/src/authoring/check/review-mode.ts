import { type Expression, type Truth, allOf, evaluate, readsOf } from '../../conditions/expression.js';
import { type Activity, type Step, type Workflow, activitiesOf, checkpointsOf } from '../../definitions/model.js';
import type { Problem } from '../../definitions/problems.js';
import { type Corpus, at } from './corpus.js';

const REVIEW_MODE = 'is_review_mode';

/** A review may run unattended, and then takes each default. One with an effect can create or publish what nobody chose. */
export function* reviewModeGating({ workflows }: Corpus): Iterable<Problem> {
  for (const workflow of workflows) {
    if (!workflow.variables.has(REVIEW_MODE)) continue;
    for (const step of reachedInReview(workflow).flatMap(checkpointsOf)) {
      if (!mayRun(step) || step.answeredBy === 'person' || readsOf(step.gate).includes(REVIEW_MODE)) continue;
      const fallback = step.options.find(({ id }) => id === step.defaultOption);
      if (!fallback || Object.keys(fallback.effect ?? {}).length === 0) continue;
      yield at(
        step.site,
        `a review reaches checkpoint ${step.id}, whose default ${fallback.id} has an effect; gate it on ${REVIEW_MODE}`,
      );
    }
  }
}

function reachedInReview({ definition, activities }: Workflow): Activity[] {
  const reached = new Set(definition.initialActivity === undefined ? activities.keys() : [definition.initialActivity]);
  for (const id of reached) {
    const activity = activities.get(id);
    for (const target of activity ? targetsInReview(activity) : []) reached.add(target);
  }
  return [...activities.values()].filter(({ id }) => reached.has(id));
}

function targetsInReview(activity: Activity): string[] {
  const answers = checkpointsOf(activity)
    .filter(mayRun)
    .flatMap(({ options }) => options.map(({ effect }) => effect?.exit));
  const open = activity.exits.filter(({ id }) => answers.includes(id));
  for (const exit of activity.exits.filter(({ takenBy }) => takenBy !== 'answer')) {
    const truth = inReview(allOf(exit.when, exit.unless && { kind: 'not', operand: exit.unless }));
    if (truth !== false) open.push(exit);
    // An exit that is sure to be taken shuts out the later ones.
    if (truth && exit.takenBy !== 'choice') break;
  }
  return open.flatMap(({ to }) => activitiesOf(to));
}

function mayRun(step: Step): boolean {
  return [...step.loops, step].every(({ gate }) => inReview(gate) !== false);
}

function inReview(expression: Expression | undefined): Truth {
  return evaluate(expression, { [REVIEW_MODE]: true }, (name) => name !== REVIEW_MODE);
}
