// Each kind of job has slots of its own, so that a quick command never waits for a dev server or a long check.
import type { ActiveJob } from './active-job.js';

/** A command that has run this long is no quick one, and counts as a job in the background from then on. */
export const QUICK_MS = 20_000;

const LANES = ['commands', 'checks', 'background jobs'] as const;
type Lane = (typeof LANES)[number];

export type Queued = Pick<ActiveJob, 'order' | 'phase' | 'holdsSlot' | 'startedAt' | 'isServer'>;

function laneOf({ order, startedAt }: Queued, now: number): Lane {
  if (order.stage) return 'checks';
  const isLong =
    order.agent !== undefined || order.owner?.isBackground === true || now - (startedAt ?? now) >= QUICK_MS;
  return isLong ? 'background jobs' : 'commands';
}

/**
 * The waiting jobs that may start, given all jobs, oldest first. A free slot goes to the person who holds the fewest,
 * and among those to the one who was served longest ago.
 */
export function nextInTurn<Job extends Queued>(
  jobs: Job[],
  slots: number,
  servedAt: (person: string) => number,
  now = Date.now(),
): Job[] {
  return LANES.flatMap((lane) => {
    const inLane = jobs.filter((job) => laneOf(job, now) === lane);
    const holding = inLane.filter((job) => job.holdsSlot && !job.isServer);
    const waiting = inLane.filter(({ phase }) => phase === 'waiting');
    const held = (job: Job): number => holding.filter((other) => personOf(other) === personOf(job)).length;
    const chosen: Job[] = [];
    while (holding.length < slots && waiting.length > 0) {
      waiting.sort(
        (a, b) =>
          held(a) - held(b) || servedAt(personOf(a)) - servedAt(personOf(b)) || a.order.createdAt - b.order.createdAt,
      );
      const next = waiting.splice(0, 1);
      holding.push(...next);
      chosen.push(...next);
    }
    return chosen;
  });
}

export function personOf({ order }: Queued): string {
  return order.owner?.person ?? '';
}

/** It names no job, since those may be in projects that the caller cannot see. */
export function whyWaiting(job: Queued, slots: number): string {
  return `It waits for one of the runner's ${slots} running ${laneOf(job, Date.now())} to end (max_concurrent_jobs).`;
}
