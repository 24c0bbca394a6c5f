import { type Activity, TERMINAL, type Workflow, activitiesOf } from '../definitions/model.js';
import { stagesOf } from '../runs/position.js';
import type { RunState } from '../runs/run-state.js';
import { decidingAnswer, exitOf } from './routing.js';

/**
 * Whether an answer ended the run early: the way on without that answer leads, through work not yet done, to another end.
 * An approval whose only alternative is rework is the ordinary end. Tools say `completed` for both, as workflow-server's do.
 */
export function wasStopped({ activities }: Workflow, state: RunState): boolean {
  const last = state.ended ? activities.get(state.visit?.activity ?? '') : undefined;
  if (!last || exitOf(last, decidingAnswer(state.visit?.answers ?? []))?.to !== TERMINAL) return false;
  const ahead = new Set(unaskedTargetsOf(last));
  if (ahead.has(TERMINAL)) return false;
  const done = new Set(stagesOf(state).flat());
  for (const id of ahead) {
    const activity = done.has(id) ? undefined : activities.get(id);
    for (const target of activity ? unaskedTargetsOf(activity) : []) ahead.add(target);
  }
  return ahead.has(TERMINAL);
}

/** Where an activity can lead when no answer names an exit. */
function unaskedTargetsOf({ exits }: Activity): string[] {
  const targets = exits.filter(({ takenBy }) => takenBy !== 'answer').flatMap(({ to }) => activitiesOf(to));
  return targets.length > 0 ? targets : [TERMINAL];
}
