import { posix } from 'node:path';

/** Whether a folder on a runner is, or lies in, another. It goes by their names, since only the runner sees links. */
export function holds(outer: string, inner: string): boolean {
  return posix.join(inner, '/').startsWith(posix.join(outer, '/'));
}
