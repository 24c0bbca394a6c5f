import { z } from 'zod';

export const VariableName = z.string().regex(/^[a-z][a-z0-9]*(_[a-z0-9]+)*$/, 'use lower-case words joined by "_"');
export const VariableType = z.enum(['string', 'number', 'boolean', 'array', 'object']);
export const ValueSet = z.array(z.string()).min(1).describe('All the values that a string may have.');

export const Variable = z
  .object({
    name: VariableName,
    type: VariableType,
    description: z.string().optional(),
    values: ValueSet.optional(),
    defaultValue: z.unknown().optional(),
    required: z.boolean().optional(),
  })
  .refine(({ type, values }) => !values || type === 'string', { path: ['values'], error: 'only a string has values' })
  .refine(({ values = [] }) => new Set(values).size === values.length, { path: ['values'], error: 'one is repeated' })
  .refine((variable) => admits(variable, variable.defaultValue), {
    path: ['defaultValue'],
    error: 'it is not among the values',
  });
export type Variable = z.infer<typeof Variable>;

export function hasType(value: unknown, type: Variable['type']): boolean {
  return value === null || (Array.isArray(value) ? 'array' : typeof value) === type;
}

/** Any variable may be unset, or cleared with `null`. */
export function admits({ values }: { values?: string[] }, value: unknown): boolean {
  return !values || (value ?? null) === null || values.some((known) => known === value);
}
