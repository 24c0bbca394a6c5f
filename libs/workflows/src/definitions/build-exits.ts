// Both ways of writing an activity's ways out end here, as one ordered list of exits.
import { type Expression, readsOf } from '../conditions/expression.js';
import { parseWhen } from '../conditions/parse-when.js';
import { ActivityFile } from '../format/activity.schema.js';
import { Condition, toExpression } from '../format/condition.schema.js';
import type { DestinationFile } from '../format/workflow.schema.js';
import { type CheckpointStep, type Destination, EVIDENCE, type Exit } from './model.js';
import { DefinitionError, type Site } from './problems.js';
import type { KeyPath } from './yaml-file.js';

const ORDER: Exit['takenBy'][] = ['condition', 'choice', 'default', 'answer'];

interface ExitSource {
  definition: ActivityFile;
  siteOf: (...path: KeyPath) => Site;
  destinationOf: (exit: string) => DestinationFile | undefined;
}

/** Also names the exit in each option that has a `transitionTo`. */
export function buildExits(source: ExitSource, checkpoints: CheckpointStep[]): Exit[] {
  const { exits, transitions, decisions } = source.definition;
  const turning = checkpoints.some(({ options }) => options.some(({ effect }) => effect?.transitionTo));
  if (exits && (turning || (transitions ?? decisions))) {
    const detail = 'it has exits, so write its transitions, decisions and transitionTo as exits too';
    throw new DefinitionError([{ ...source.siteOf('exits'), detail }]);
  }
  return exits ? declaredExits(source, checkpoints) : [...routedExits(source), ...checkpoints.flatMap(turningExits)];
}

function declaredExits({ definition, siteOf, destinationOf }: ExitSource, checkpoints: CheckpointStep[]): Exit[] {
  const { exits = [] } = definition;
  const answered = new Map(
    checkpoints.flatMap(({ options }) => options.map(({ effect, label }) => [effect?.exit, label] as const)),
  );
  return exits
    .flatMap(({ id, label = answered.get(id), when, isDefault, immediate = false }, at): Exit[] => {
      const exit = { id, label, immediate, to: toDestination(destinationOf(id) ?? id), site: siteOf('exits', at) };
      const isFallback = isDefault === true || exits.length === 1;
      if (when === undefined)
        return [{ ...exit, takenBy: isFallback ? 'default' : answered.has(id) ? 'answer' : 'choice' }];
      const conditional: Exit = { ...exit, takenBy: 'condition', when: parseWhen(when).expression };
      // A default is taken even if its own condition is false, but never in place of evidence.
      return isFallback && !when.includes(EVIDENCE) ? [conditional, { ...exit, takenBy: 'default' }] : [conditional];
    })
    .sort((a, b) => ORDER.indexOf(a.takenBy) - ORDER.indexOf(b.takenBy));
}

function toDestination(given: DestinationFile): Destination {
  if (typeof given === 'string') return given;
  return [given].flat().map((member) => (typeof member === 'string' ? { activity: member } : member));
}

/** A transition, or a decision's branch. One with no target passes on to the next decision, or to the transitions. */
interface Route {
  to?: string;
  label?: string;
  condition?: Condition;
  isDefault?: boolean;
  site: Site;
}

/** These exits have no names of their own, so each is named after its target. */
function routedExits({ definition: { decisions = [], transitions = [] }, siteOf }: ExitSource): Exit[] {
  return [
    ...decisions.map(({ branches }, decision) =>
      branches.map((branch, at) => ({
        ...branch,
        to: branch.transitionTo,
        site: siteOf('decisions', decision, 'branches', at),
      })),
    ),
    transitions.map((transition, at) => ({ ...transition, site: siteOf('transitions', at) })),
  ].flatMap(exitsOfGroup);
}

/** Of one group, the first route whose condition holds is taken, or else the default. One with neither is a choice. */
function exitsOfGroup(routes: Route[]): Exit[] {
  const exits: Exit[] = [];
  const passing: Expression[] = [];
  // Once the agent may choose to pass on, nothing in this group can end the search.
  let mayPassOn = false;
  const add = ({ to, label, site }: Route, takenBy: Exit['takenBy'], when?: Expression): void => {
    if (to === undefined) return;
    const unless: Expression | undefined = passing.length > 0 ? { kind: 'or', operands: [...passing] } : undefined;
    exits.push({ id: to, to, label, site, when, unless, immediate: true, takenBy: mayPassOn ? 'choice' : takenBy });
  };
  const isChoice = ({ condition, isDefault }: Route): boolean => !condition && !isDefault;
  for (const route of routes) {
    if (route.condition) {
      const when = toExpression(route.condition);
      add(route, 'condition', when);
      if (route.to === undefined || mayPassOn) passing.push(when);
    } else if (isChoice(route)) {
      add(route, 'choice');
      mayPassOn ||= route.to === undefined;
    }
  }
  const isFallback = ({ isDefault, condition }: Route): boolean =>
    isDefault === true && !readsOf(condition && toExpression(condition)).includes(EVIDENCE);
  // With no default, one of the choices must be made.
  const fallback = routes.find(isFallback) ?? routes.findLast(isChoice);
  if (fallback) add(fallback, 'default');
  return exits;
}

function turningExits(step: CheckpointStep): Exit[] {
  step.options = step.options.map((option) =>
    option.effect?.transitionTo
      ? { ...option, effect: { ...option.effect, exit: option.effect.transitionTo } }
      : option,
  );
  return step.options.flatMap(({ label, effect: { transitionTo: to } = {} }) =>
    to === undefined ? [] : { id: to, to, label, takenBy: 'answer', immediate: true, site: step.site },
  );
}
