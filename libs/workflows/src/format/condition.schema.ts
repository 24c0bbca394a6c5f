import { z } from 'zod';
import { COMPARISONS, type Comparison, type Expression, type Scalar } from '../conditions/expression.js';

export const ScalarValue = z.union([z.string(), z.number(), z.boolean(), z.null()]);

export type Condition =
  | { type: 'simple'; variable: string; operator: Comparison | 'exists' | 'notExists'; value?: Scalar }
  | { type: 'and' | 'or'; conditions: Condition[] }
  | { type: 'not'; condition: Condition }
  // No file has this. It is what a condition comes to when a routine's literal arguments decide it.
  | { type: 'constant'; value: boolean };

export const Condition: z.ZodType<Condition> = z
  .discriminatedUnion('type', [
    z.object({
      type: z.literal('simple'),
      variable: z.string().min(1).describe('A dotted path into the variables.'),
      operator: z.enum([...COMPARISONS, 'exists', 'notExists']),
      value: ScalarValue.optional(),
    }),
    z.object({ type: z.enum(['and', 'or']), conditions: z.array(z.lazy(() => Condition)).min(2) }),
    z.object({ type: z.literal('not'), condition: z.lazy(() => Condition) }),
  ])
  .describe('A test of the variables.');

export function toExpression(condition: Condition): Expression {
  if (condition.type === 'constant') return { kind: 'constant', value: condition.value };
  if (condition.type === 'not') return { kind: 'not', operand: toExpression(condition.condition) };
  if (condition.type !== 'simple') return { kind: condition.type, operands: condition.conditions.map(toExpression) };
  const { variable: path, operator, value } = condition;
  if (operator === 'exists') return { kind: 'exists', path };
  if (operator === 'notExists') return { kind: 'not', operand: { kind: 'exists', path } };
  return { kind: 'compare', path, operator, value, coerces: false };
}
