import { z } from 'zod';
import { branchesInFlight, completedOf, inFlight } from '../runs/position.js';
import type { RunEvent } from '../runs/run-event.entity.js';
import { RUN_STATUSES, type WorkflowRun } from '../runs/run.entity.js';

const MAX_EVENTS = 200;

export const Position = z.object({
  status: z.enum(RUN_STATUSES),
  current_activity: z.string().optional(),
  in_flight: z.array(z.string()),
  completed_activities: z.array(z.string()),
  active_checkpoint: z.string().optional(),
  waiting_for_person: z.literal(true).optional(),
});

export function describePosition({ status, state, waitsForPerson }: WorkflowRun): z.infer<typeof Position> {
  return {
    status,
    current_activity: branchesInFlight(state).length > 0 ? undefined : inFlight(state)[0],
    in_flight: inFlight(state),
    completed_activities: completedOf(state),
    active_checkpoint: state.waiting?.id,
    waiting_for_person: waitsForPerson || undefined,
  };
}

export function describeEvents(events: RunEvent[], name: string): Record<string, unknown> {
  return latestOf(
    events.map(({ at, type, data }) => ({ at: new Date(at).toISOString(), type, ...data })),
    name,
  );
}

/** The latest of them, under `name`. */
export function latestOf(events: object[], name: string): Record<string, unknown> {
  return {
    earlier_events_omitted: events.length > MAX_EVENTS ? events.length - MAX_EVENTS : undefined,
    [name]: events.slice(-MAX_EVENTS),
  };
}
