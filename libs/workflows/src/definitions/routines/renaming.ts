import {
  type Bag,
  type Expression,
  type Scalar,
  describe,
  holds,
  readsOf,
  rootOf,
} from '../../conditions/expression.js';
import { parseWhen } from '../../conditions/parse-when.js';
import { PLACEHOLDER } from '../../conditions/templates.js';
import { type Action, type Binding, CheckpointOption, StepFile } from '../../format/activity.schema.js';
import { Condition, toExpression } from '../../format/condition.schema.js';

/** What a name in a routine stands for where the routine is used. */
export type Meaning = { path: string } | { literal: string | number | boolean };

/** Puts the meanings of a routine's names in their place. Each text is rewritten in one pass, so two names may swap. */
export class Renaming {
  constructor(
    readonly meanings: ReadonlyMap<string, Meaning>,
    /** It is told of each piece that is put in, so that it can stop a text from growing without end. */
    private readonly spend: (characters: number) => void,
  ) {}

  /** A loop's steps and a technique's binding are left to the caller. */
  step(step: StepFile): StepFile {
    if (step.kind === 'routine') {
      const argument = (value: string | number | boolean): string | number | boolean =>
        this.value(typeof value === 'string' && this.meanings.has(value) ? `{${value}}` : value);
      return {
        ...step,
        when: this.when(step.when),
        with: mapValues(step.with, argument),
        outputs: mapValues(step.outputs, (name) => this.path(name)),
      };
    }
    const gates = { when: this.when(step.when), condition: this.condition(step.condition) };
    if (step.kind === 'loop') {
      return {
        ...{ ...step, ...gates },
        ...{ over: step.over && this.path(step.over), variable: step.variable && this.path(step.variable) },
        continueWhile: this.condition(step.continueWhile),
        breakCondition: this.condition(step.breakCondition),
      };
    }
    if (step.kind === 'checkpoint') {
      const options = step.options?.map((option) => this.option(option));
      return { ...step, ...gates, id: this.text(step.id), message: step.message && this.text(step.message), options };
    }
    return { ...step, ...gates, actions: step.actions?.map((action) => this.action(action)) };
  }

  /** A technique reads and writes variables by the names of its inputs and outputs, so those are bound too. */
  binding({ name, inputs, outputs }: Binding, signature: Record<'inputs' | 'outputs', string[]>): Binding {
    const byName = (ids: string[]): Record<string, string> =>
      Object.fromEntries(ids.filter((id) => this.path(id) !== id).map((id) => [id, id]));
    const input = (value: Scalar): Scalar => {
      const meaning = typeof value === 'string' && /^[\w.]+$/.test(value) && this.meanings.get(rootOf(value));
      if (!meaning) return this.value(value);
      return 'literal' in meaning ? meaning.literal : this.path(value);
    };
    return {
      name,
      inputs: mapValues({ ...byName(signature.inputs), ...inputs }, input),
      outputs: mapValues({ ...byName(signature.outputs), ...outputs }, (to) => this.path(to)),
    };
  }

  private path(path: string): string {
    const name = rootOf(path);
    const meaning = this.meanings.get(name);
    if (!meaning) return path;
    const head = 'path' in meaning ? meaning.path : String(meaning.literal);
    this.spend(head.length);
    return head + path.slice(name.length);
  }

  private literalAt(path: string): Bag | undefined {
    const meaning = this.meanings.get(rootOf(path));
    return meaning && 'literal' in meaning ? { [rootOf(path)]: meaning.literal } : undefined;
  }

  private text(text: string): string {
    return text.replace(PLACEHOLDER, (_, path: string) =>
      this.literalAt(path) ? this.path(path) : `{${this.path(path)}}`,
    );
  }

  /** A literal that is the whole value keeps its type. */
  private value<Value>(value: Value): Value | string | number | boolean {
    if (typeof value !== 'string') return value;
    const meaning = /^\{\w+\}$/.test(value) ? this.meanings.get(value.slice(1, -1)) : undefined;
    return meaning && 'literal' in meaning ? meaning.literal : this.text(value);
  }

  private when(text: string | undefined): string | undefined {
    if (text === undefined) return undefined;
    const { expression, problem } = parseWhen(text);
    // A `validate` may be advice in words, whose subject comes first.
    if (problem) return text.replace(/^[A-Za-z_][\w.]*/, (path) => this.path(path));
    return readsOf(expression).some((name) => this.meanings.has(name)) ? describe(this.expression(expression)) : text;
  }

  private expression(expression: Expression): Expression {
    if (expression.kind === 'constant') return expression;
    if (expression.kind === 'not') return { kind: 'not', operand: this.expression(expression.operand) };
    if ('operands' in expression)
      return { ...expression, operands: expression.operands.map((operand) => this.expression(operand)) };
    const known = this.literalAt(expression.path);
    return known
      ? { kind: 'constant', value: holds(expression, known) }
      : { ...expression, path: this.path(expression.path) };
  }

  /** What literals decide is worked out here, so a constant is only ever the whole condition. */
  private condition(condition: Condition | undefined): Condition | undefined {
    if (!condition || condition.type === 'constant') return condition;
    if (condition.type === 'simple') {
      const known = this.literalAt(condition.variable);
      return known
        ? { type: 'constant', value: holds(toExpression(condition), known) }
        : { ...condition, variable: this.path(condition.variable) };
    }
    if (condition.type === 'not') {
      const inner = this.condition(condition.condition) ?? condition.condition;
      return inner.type === 'constant' ? { ...inner, value: !inner.value } : { ...condition, condition: inner };
    }
    const decisive = condition.type === 'or';
    const parts = condition.conditions.flatMap((part) => this.condition(part) ?? []);
    const open = parts.filter(({ type }) => type !== 'constant');
    if (parts.some((part) => part.type === 'constant' && part.value === decisive))
      return { type: 'constant', value: decisive };
    return open.length > 1 ? { ...condition, conditions: open } : (open[0] ?? { type: 'constant', value: !decisive });
  }

  private action(action: Action): Action {
    const { target, message } = action;
    return {
      ...action,
      target: action.action === 'validate' ? this.when(target) : target && this.path(target),
      message: message && this.text(message),
      value: this.value(action.value),
      condition: this.condition(action.condition),
    };
  }

  private option(option: CheckpointOption): CheckpointOption {
    const { label, description, effect } = option;
    const assigned = Object.entries(effect?.setVariable ?? {}).map(
      ([path, value]) => [this.path(path), this.value(value)] as const,
    );
    return {
      ...option,
      label: this.text(label),
      description: description && this.text(description),
      effect: effect && { ...effect, setVariable: effect.setVariable && Object.fromEntries(assigned) },
    };
  }
}

/** An empty record is left out. */
function mapValues<From, To>(
  record: Record<string, From> | undefined,
  map: (value: From) => To,
): Record<string, To> | undefined {
  const entries = Object.entries(record ?? {}).map(([key, value]) => [key, map(value)] as const);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
