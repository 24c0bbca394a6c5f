import { z } from 'zod';

/** A limit that is lowered to `max` when the caller asks for more, as the contract has it. */
export function clamped(min: number, max: number): z.ZodType<number, number> {
  return z
    .int()
    .min(min)
    .transform((value) => Math.min(value, max))
    .meta({ maximum: max });
}

/** An argument that few calls need: accepted, and described by the manifest, but left out of `tools/list`. Apply it last. */
export function rare<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.meta({ ...schema.meta(), rare: true });
}

/** Text whose limit is in UTF-8 bytes. */
export function boundedText(maxBytes: number): z.ZodString {
  return z
    .string()
    .refine((text) => Buffer.byteLength(text) <= maxBytes, `at most ${maxBytes} bytes`)
    .meta({ maxBytes });
}

/** A path inside the project. The runner judges it; this only bounds it. */
export const ProjectPath = z.string().min(1).max(4096);
