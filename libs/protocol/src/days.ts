export const DAY_MS = 86_400_000;
/** How long before it happens the end of something that was kept is announced. */
export const NOTICE_MS = 7 * DAY_MS;

/** Such as 2027-01-31, in UTC. */
export function dateOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
