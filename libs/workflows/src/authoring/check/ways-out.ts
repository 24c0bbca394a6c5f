import type { Expression } from '../../conditions/expression.js';
import { type Activity, type CheckpointStep, checkpointsOf } from '../../definitions/model.js';
import type { Site } from '../../definitions/problems.js';

export interface WayOut {
  /** The activities that it leads to. */
  to: string[];
  site: Site;
  condition?: Expression;
  isDefault?: boolean;
  /** The checkpoint whose answer takes it, whatever the conditions say. */
  chosenAt?: CheckpointStep;
}

/** Where an activity can lead, with the conditions in the order in which they are tried. */
export function waysOut(activity: Activity): WayOut[] {
  return [
    ...checkpointsOf(activity).map((step) => ({
      to: step.options.flatMap(({ effect }) => effect?.transitionTo ?? []),
      site: step.site,
      chosenAt: step,
    })),
    ...[...activity.decisions.flat(), ...activity.transitions].map(({ to, ...edge }) => ({
      ...edge,
      to: to === undefined ? [] : [to],
    })),
  ];
}
