import { type Bag, lookUp, rootOf } from '../conditions/expression.js';
import { placeholdersOf } from '../conditions/templates.js';
import type { Activity, TechniqueStep } from '../definitions/model.js';
import { isOptional } from '../definitions/techniques.js';
import { writesOf } from '../engine/gates.js';
import type { TechniqueInput } from '../format/technique.schema.js';

export const UNRESOLVED = 'unresolved';

/** How to read the value that the step gives an input. `undefined` for the usual: a literal, else the variable of its name, or its default. */
export function sourceOf(
  input: TechniqueInput,
  step: TechniqueStep,
  { allSteps }: Activity,
  bag: Bag,
): string | undefined {
  const earlier = writesOf(allSteps.filter(({ order }) => order < step.order));
  const willExist = (path: string): boolean => lookUp(bag, path) !== undefined || earlier.has(rootOf(path));
  const given = step.binding.inputs?.[input.id];
  if (given === undefined) return willExist(input.id) || isOptional(input) ? undefined : UNRESOLVED;
  if (placeholdersOf(given).length > 0) return 'template';
  return typeof given === 'string' && willExist(given) ? 'variable' : undefined;
}
