import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { unlessEmpty } from '../lists.js';
import { defineOperation } from '../operation.js';

const names = (maxLength: number): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z.array(z.string().min(1).max(maxLength)).max(20).optional();

/** What a command may have beyond the sandbox's defaults. */
export const Access = z.object({
  /** `name` stands for ports 80 and 443, and `name:port` for that one. */
  hosts: names(260),
  /** Absolute paths. Naming a secret file gives the real one in place of its stand-in. */
  read: names(1024),
  write: names(1024),
  /** The names of variables of the runner. */
  env: names(200),
  unconfined: z.boolean().optional(),
});
export type Access = z.infer<typeof Access>;

/** All that any of them opens, without empty fields. */
export function joinAccess(...parts: Access[]): Access {
  const joined: Access = parts.some(({ unconfined }) => unconfined) ? { unconfined: true } : {};
  for (const kind of ['hosts', 'read', 'write', 'env'] as const) {
    const all = unlessEmpty([...new Set(parts.flatMap((part) => part[kind] ?? []))]);
    if (all) joined[kind] = all;
  }
  return joined;
}

/** What the sandbox had to do with a command's failure. */
export const Obstacle = z.object({
  note: z.string().max(1000),
  /** Left out if no grant would help, or the runner's owner may not be asked. */
  ask: Access.optional(),
});
export type Obstacle = z.infer<typeof Obstacle>;

/** What the runner's owner has opened for a project. */
export const Grant = z.object({
  id: OpaqueId,
  access: Access,
  grantedBy: z.string().max(200),
  grantedAt: z.int(),
  /** The only command that has it. Without one, every command of the project does. */
  command: z.object({ digest: z.string().max(64), label: z.string().max(300) }).optional(),
  /** It is for one run, in this folder and by this time. */
  once: z.object({ root: z.string(), expiresAt: z.int() }).optional(),
});
export type Grant = z.infer<typeof Grant>;

/** Says what granting this would open, or refuses. It grants nothing. */
export const checkAccess = defineOperation({
  name: 'grants.check',
  scope: 'project',
  effect: 'read',
  input: z.object({ access: Access, jobId: OpaqueId.optional() }),
  output: z.object({
    /** With real paths and plain hosts. */
    access: Access,
    /** All that the job ran, by label. Left out if the runner has no record of it, or it is too long to show. */
    command: z.record(z.string(), z.string()).optional(),
  }),
});

/** Takes what `checkAccess` gave, and refuses it if it no longer means the same. */
export const grantAccess = defineOperation({
  name: 'grants.add',
  scope: 'project',
  effect: 'once',
  input: Grant.pick({ id: true, access: true, grantedBy: true }).extend({
    /** Only this job's command gets it: for its next run, or each time. */
    job: z.object({ id: OpaqueId, label: z.string().max(300), once: z.boolean() }).optional(),
  }),
  output: Grant,
});

export const listGrants = defineOperation({
  name: 'grants.list',
  scope: 'project',
  effect: 'read',
  input: z.object({}),
  output: z.array(Grant),
});

/** Answers with the grant, or with `null` if there was none. */
export const withdrawGrant = defineOperation({
  name: 'grants.withdraw',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({ id: z.string() }),
  output: Grant.nullable(),
});
