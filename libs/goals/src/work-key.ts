import type { Owner } from '@farhand/tooling';

/** One write can span an owner's goals, tasks, attempts and agents, so they share a lock. */
export function workKey({ ownerId }: Owner): string {
  return `goals ${ownerId}`;
}
