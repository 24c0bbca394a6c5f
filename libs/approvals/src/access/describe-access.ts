import type { Access } from '@farhand/protocol';

/** One line for a list or the audit. The widest comes first, since the line may be cut. */
export function describeAccess({ unconfined, write, read, env, hosts }: Access): string {
  const parts = Object.entries({ write, read, variables: env, hosts }).flatMap(([kind, names]) =>
    names?.length ? `${kind} ${names.join(', ')}` : [],
  );
  return [...(unconfined ? ['no sandbox'] : []), ...parts].join('; ');
}
