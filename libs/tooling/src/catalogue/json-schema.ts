import { z } from 'zod';

export type JsonSchema = z.core.JSONSchema.JSONSchema;
export type ObjectSchema = JsonSchema & { type: 'object'; properties: Record<string, JsonSchema> };

// The invoker enforces these and names them in its errors, so a model need not pay for them in every conversation.
const UNLISTED_KEYWORDS = [
  'additionalProperties',
  'propertyNames',
  'minLength',
  'maxLength',
  'minItems',
  'minimum',
  'exclusiveMinimum',
  'pattern',
];

/**
 * `brief` is for `tools/list`: it leaves out rare arguments and most bounds. `reference` is for the docs: it keeps
 * `maxBytes`, which is no keyword of JSON Schema.
 */
type Detail = 'brief' | 'full' | 'reference';

export function toJsonSchema(schema: z.ZodType, detail: Detail, io: 'input' | 'output' = 'input'): JsonSchema {
  const { $schema, ...converted } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return tidy(converted, detail);
}

function tidy(schema: JsonSchema, detail: Detail): JsonSchema {
  const brief = detail === 'brief';
  const child = (inner: unknown): JsonSchema => tidy(inner as JsonSchema, detail);
  const kept = Object.entries(schema).filter(([keyword, value]) => {
    if (keyword === 'maxBytes') return detail === 'reference';
    if (keyword === 'rare' || Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER) return false;
    return !brief || !(UNLISTED_KEYWORDS.includes(keyword) || (keyword === 'default' && value === false));
  });
  const tidied: JsonSchema = Object.fromEntries(kept);
  if (schema.properties) {
    const shown = Object.entries(schema.properties).filter(([, property]) => !(brief && (property as JsonSchema).rare));
    tidied.properties = Object.fromEntries(shown.map(([name, property]) => [name, child(property)]));
  }
  if (schema.items) tidied.items = child(schema.items);
  if (schema.anyOf) tidied.anyOf = schema.anyOf.map(child);
  if (schema.oneOf) tidied.oneOf = schema.oneOf.map(child);
  return tidied;
}
