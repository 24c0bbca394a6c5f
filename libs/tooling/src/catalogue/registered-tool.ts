import { DomainError, describeIssues, fitsShape, jsonBytes, recovery } from '@farhand/protocol';
import { z } from 'zod';
import type { ToolHandler, ToolSpec } from '../declaration/tool.js';
import { type CommonArguments, FLAT_WRAPPER_KEYS, commonArgumentsOf } from '../invocation/common-arguments.js';
import { type Leniency, forgive } from './forgive.js';
import { type ObjectSchema, toJsonSchema } from './json-schema.js';
import type { Fields } from '../fields.js';

const MAX_DEPTH = 100;
const MAX_VALUES = 50_000;
/** A longer call is not worth sending back. */
const MAX_SUGGESTED_BYTES = 2000;

export interface ParsedArguments {
  input: Record<string, unknown>;
  common: CommonArguments;
}

/** A declaration with its handler, and the arguments that follow from it. */
export class RegisteredTool {
  private readonly common: z.ZodObject;
  private readonly whole: z.ZodObject;
  private readonly schemas = new Map<string, ObjectSchema>();

  constructor(
    readonly spec: ToolSpec,
    readonly handler: ToolHandler,
  ) {
    this.common = commonArgumentsOf(spec);
    this.whole = z.strictObject({ ...spec.input.shape, ...this.common.shape });
  }

  inputSchema(detail: 'brief' | 'full'): ObjectSchema {
    let schema = this.schemas.get(detail);
    if (!schema) {
      const common = Object.entries(this.common.shape).filter(([name]) => !FLAT_WRAPPER_KEYS.includes(name));
      const all = z.strictObject({ ...this.spec.input.shape, ...Object.fromEntries(common) });
      this.schemas.set(detail, (schema = toJsonSchema(all, detail) as ObjectSchema));
    }
    return schema;
  }

  /** The arguments as they were meant. */
  understand(args: Fields, drops?: Leniency['drops']): Fields {
    this.requireBounded(args);
    const narrowing = this.spec.effect === 'read' ? [] : ['paths', ...(this.spec.narrowedBy ?? [])];
    const meant = forgive(this.whole, args, { narrowing, drops }) as Fields;
    // A string of JSON may have held any amount.
    this.requireBounded(meant);
    return meant;
  }

  /** Takes what `understand` gave. */
  parse(args: Fields): ParsedArguments {
    const { input, common } = this.validate(args);
    if (input.success && common.success) return { input: input.data, common: common.data };
    throw this.refusal(args, input.error ?? common.error);
  }

  private validate(args: Fields): Record<keyof ParsedArguments, z.ZodSafeParseResult<Fields>> {
    const part = (isCommon: boolean): Fields =>
      Object.fromEntries(Object.entries(args).filter(([name]) => Object.hasOwn(this.common.shape, name) === isCommon));
    return { input: this.spec.input.safeParse(part(false)), common: this.common.safeParse(part(true)) };
  }

  private requireBounded(args: Fields): void {
    const fits = ([name, value]: [string, unknown]): boolean =>
      fitsShape(value, { depth: MAX_DEPTH, values: this.isFreeForm(name) ? Infinity : MAX_VALUES });
    if (Object.entries(args).every(fits)) return;
    const cause = `An argument holds over ${MAX_VALUES} values, or is nested over ${MAX_DEPTH} deep.`;
    throw new DomainError('invalid_arguments', cause, 'Send less in one call.');
  }

  /** A plugin's or a workflow's own data, which has a limit in bytes, and whose lists no schema goes through. */
  private isFreeForm(name: string): boolean {
    const schema: unknown = this.spec.input.shape[name];
    const inner = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault ? schema.unwrap() : schema;
    return inner instanceof z.ZodRecord;
  }

  private refusal(args: Fields, error = new z.ZodError([])): DomainError {
    const { name, input, target, suite = 'coding' } = this.spec;
    const unknownAtRoot = error.issues.some(({ code, path }) => code === 'unrecognized_keys' && path.length === 0);
    const own = Object.keys(input.shape).join(', ') || 'no arguments of its own';
    // An unknown argument may be all that keeps a change small, as `dir` does for `rm -rf *`.
    const rest = this.understand(args, (unknown) => this.spec.effect === 'read' || unknown === 'timeout');
    const wouldWork =
      (target !== 'project' || (rest.project ?? rest.session_id) !== undefined) &&
      jsonBytes(rest) <= MAX_SUGGESTED_BYTES &&
      Object.values(this.validate(rest)).every(({ success }) => success);
    const suggested_call = wouldWork
      ? recovery(name, rest)
      : unknownAtRoot
        ? undefined
        : recovery('read_tool_manifest', { tool_name: name });
    return new DomainError(
      'invalid_arguments',
      `${describeIssues(error)}.`,
      unknownAtRoot ? `${name} takes ${own}.` : 'Correct it and call again.',
      {
        details: suite === 'coding' && suggested_call ? { suggested_call } : {},
      },
    );
  }
}
