export type Bag = Record<string, unknown>;
export type Scalar = string | number | boolean | null;

export const COMPARISONS = ['==', '!=', '>=', '<=', '>', '<'] as const;
export type Comparison = (typeof COMPARISONS)[number];

/** A test of one variable. `coerces` marks the ordering of `when`, which is looser than that of a `condition`. */
export type Test =
  | { kind: 'truthy' | 'exists'; path: string }
  | { kind: 'compare'; path: string; operator: Comparison; value: Scalar | undefined; coerces: boolean };

/** What both a `when` and a structured `condition` come to. */
export type Expression =
  | Test
  | { kind: 'constant'; value: boolean }
  | { kind: 'not'; operand: Expression }
  | { kind: 'and' | 'or'; operands: Expression[] };

/** `undefined`: it depends on something that is not known. */
export type Truth = boolean | undefined;

export function allOf(...expressions: (Expression | undefined)[]): Expression | undefined {
  const operands = expressions.filter((expression) => expression !== undefined);
  return operands.length > 1 ? { kind: 'and', operands } : operands[0];
}

/** Three-valued: `a && b` is false once `a` is, whatever is known of `b`. No expression at all is true. */
export function evaluate(expression: Expression | undefined, bag: Bag, isUnknown?: (name: string) => boolean): Truth {
  if (!expression) return true;
  switch (expression.kind) {
    case 'constant':
      return expression.value;
    case 'not': {
      const truth = evaluate(expression.operand, bag, isUnknown);
      return truth === undefined ? undefined : !truth;
    }
    case 'and':
    case 'or': {
      const decisive = expression.kind === 'or';
      const truths = expression.operands.map((operand) => evaluate(operand, bag, isUnknown));
      return truths.includes(decisive) ? decisive : truths.includes(undefined) ? undefined : !decisive;
    }
    default:
      return isUnknown?.(rootOf(expression.path)) ? undefined : passes(expression, lookUp(bag, expression.path));
  }
}

export function holds(expression: Expression | undefined, bag: Bag): boolean {
  return evaluate(expression, bag) === true;
}

function passes(test: Test, actual: unknown): boolean {
  if (test.kind !== 'compare')
    return test.kind === 'truthy' ? Boolean(actual) : actual !== undefined && actual !== null;
  if (test.operator === '==') return actual === test.value;
  if (test.operator === '!=') return actual !== test.value;
  const [left, right] = [asNumber(actual, test.coerces), asNumber(test.value, test.coerces)];
  return { '>': left > right, '<': left < right, '>=': left >= right, '<=': left <= right }[test.operator];
}

function asNumber(value: unknown, coerces: boolean): number {
  if (!coerces) return typeof value === 'number' || (typeof value === 'string' && value.trim()) ? Number(value) : NaN;
  try {
    return Number(value);
  } catch {
    // An object with a key named toString has no primitive value.
    return NaN;
  }
}

export function testsOf(expression: Expression | undefined): Test[] {
  if (!expression || expression.kind === 'constant') return [];
  if ('path' in expression) return [expression];
  return expression.kind === 'not' ? testsOf(expression.operand) : expression.operands.flatMap(testsOf);
}

/** The names of the variables that it reads. */
export function readsOf(expression: Expression | undefined): string[] {
  return [...new Set(testsOf(expression).map(({ path }) => rootOf(path)))];
}

export function rootOf(path: string): string {
  return path.split('.', 1)[0] ?? path;
}

/** Own properties only, which include the `length` of a list or a string. */
export function lookUp(bag: Bag, path: string): unknown {
  return path
    .split('.')
    .reduce<unknown>(
      (value, key) =>
        value !== undefined && value !== null && Object.hasOwn(value, key) ? (value as Bag)[key] : undefined,
      bag,
    );
}

/** A copy of the bag with a value at a dotted path. */
export function withValue(bag: Bag, path: string, value: unknown): Bag {
  const name = rootOf(path);
  if (name === path) return { ...bag, [name]: value };
  const inner = lookUp(bag, name);
  const rest = path.slice(name.length + 1);
  if (Array.isArray(inner) && /^\d+$/.test(rootOf(rest)) && Object.hasOwn(inner, rootOf(rest)))
    return { ...bag, [name]: Object.values(withValue(Object.fromEntries(inner.entries()), rest, value)) };
  const isObject = typeof inner === 'object' && inner !== null && !Array.isArray(inner);
  return { ...bag, [name]: withValue(isObject ? (inner as Bag) : {}, rest, value) };
}

/** In the syntax of `when`, for messages. */
export function describe(expression: Expression): string {
  const inner = (operand: Expression): string => ('operands' in operand ? `(${describe(operand)})` : describe(operand));
  switch (expression.kind) {
    case 'constant':
      return String(expression.value);
    case 'truthy':
      return expression.path;
    case 'exists':
      return `${expression.path} exists`;
    case 'compare':
      return `${expression.path} ${expression.operator} ${quote(expression.value)}`;
    case 'not':
      return expression.operand.kind === 'truthy'
        ? `!${expression.operand.path}`
        : `!(${describe(expression.operand)})`;
    default:
      return expression.operands.map(inner).join(expression.kind === 'and' ? ' && ' : ' || ');
  }
}

function quote(value: Scalar | undefined): string {
  return typeof value === 'string' ? `"${value.replace(/["\\]/g, '\\$&')}"` : String(value);
}
