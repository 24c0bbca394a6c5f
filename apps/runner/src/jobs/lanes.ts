// Each kind of job has slots of its own, so that a quick command never waits for a dev server or a long check.
import type { ActiveJob } from './active-job.js';

/** A command that has run this long is no quick one. It gives up its slot, and holds back only its own person's jobs. */
export const QUICK_MS = 20_000;
/** A person who has this many such commands for each slot starts no more. */
const LONG_COMMANDS_PER_SLOT = 4;

const LANES = ['commands', 'checks', 'background jobs'] as const;
type Lane = (typeof LANES)[number];

export type Queued = Pick<ActiveJob, 'order' | 'phase' | 'holdsSlot' | 'startedAt' | 'isServer'>;

function laneOf({ order }: Queued): Lane {
  if (order.stage) return 'checks';
  return order.agent !== undefined || order.owner?.isBackground === true ? 'background jobs' : 'commands';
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
  const running = jobs.filter((job) => job.holdsSlot && !job.isServer);
  const long = running.filter((job) => laneOf(job) === 'commands' && now - (job.startedAt ?? now) >= QUICK_MS);
  const countFor = (job: Job, among: Job[]): number =>
    among.filter((other) => personOf(other) === personOf(job)).length;
  return LANES.flatMap((lane) => {
    const holding = running.filter((job) => laneOf(job) === lane && !long.includes(job));
    const hasRoom = (job: Job): boolean =>
      holding.length < slots &&
      (lane !== 'background jobs' || countFor(job, holding) + countFor(job, long) < slots) &&
      (lane !== 'commands' || countFor(job, long) < LONG_COMMANDS_PER_SLOT * slots);
    const byTurn = (a: Job, b: Job): number =>
      countFor(a, holding) - countFor(b, holding) ||
      servedAt(personOf(a)) - servedAt(personOf(b)) ||
      a.order.createdAt - b.order.createdAt;
    const waiting = jobs.filter((job) => laneOf(job) === lane && job.phase === 'waiting');
    const chosen: Job[] = [];
    for (;;) {
      const [next] = waiting.filter((job) => !chosen.includes(job) && hasRoom(job)).sort(byTurn);
      if (!next) return chosen;
      holding.push(next);
      chosen.push(next);
    }
  });
}

export function personOf({ order }: Queued): string {
  return order.owner?.person ?? '';
}

/** It names no job, since those may be in projects that the caller cannot see. */
export function whyWaiting(job: Queued, slots: number): string {
  return `It waits for one of the runner's ${slots} running ${laneOf(job)} to end (max_concurrent_jobs).`;
}
