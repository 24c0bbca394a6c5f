import { z } from 'zod';

/**
 * Hosts that make a model fill in every argument send null for those it has no use for, at any depth. Only what the
 * schema describes is entered, so a plugin's or a workflow's own data keeps its nulls.
 */
export function withoutNulls(schema: unknown, value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault)
    return withoutNulls(schema.unwrap(), value);
  if (schema instanceof z.ZodPipe) return withoutNulls(schema.in, value);
  if (Array.isArray(value))
    return schema instanceof z.ZodArray ? value.map((item) => withoutNulls(schema.element, item)) : value;
  if (!(schema instanceof z.ZodObject)) return value;
  const given = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(given.map(([name, field]) => [name, withoutNulls(schema.shape[name], field)]));
}
