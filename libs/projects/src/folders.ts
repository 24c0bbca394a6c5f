import { posix } from 'node:path';

/** Whether a folder on a runner is, or lies in, another. Both must be real paths, as the runner reports them. */
export function holds(outer: string, inner: string): boolean {
  return posix.join(inner, '/').startsWith(posix.join(outer, '/'));
}

export function overlap(one: string, other: string): boolean {
  return holds(one, other) || holds(other, one);
}
