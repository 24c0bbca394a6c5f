import { z } from 'zod';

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

/** What the sandbox had to do with a command's failure. */
export const Obstacle = z.object({
  note: z.string().max(1000),
  /** Left out if no grant would help, or the runner's owner may not be asked. */
  ask: Access.optional(),
});
export type Obstacle = z.infer<typeof Obstacle>;
