import { DomainError, describeIssues, fitsShape, recovery } from '@farhand/protocol';
import { z } from 'zod';
import type { ToolHandler, ToolSpec } from '../declaration/tool.js';
import { type CommonArguments, FLAT_WRAPPER_KEYS, commonArgumentsOf } from '../invocation/common-arguments.js';
import { type ObjectSchema, toJsonSchema } from './json-schema.js';
import { withoutNulls } from './without-nulls.js';

const MAX_DEPTH = 100;
const MAX_VALUES = 50_000;

export interface ParsedArguments {
  input: Record<string, unknown>;
  common: CommonArguments;
}

/** A declaration with its handler, and the arguments that follow from it. */
export class RegisteredTool {
  private readonly common: z.ZodObject;
  private readonly schemas = new Map<string, ObjectSchema>();

  constructor(
    readonly spec: ToolSpec,
    readonly handler: ToolHandler,
  ) {
    this.common = commonArgumentsOf(spec);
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

  parse(args: Record<string, unknown>): ParsedArguments {
    const fits = ([name, value]: [string, unknown]): boolean =>
      fitsShape(value, { depth: MAX_DEPTH, values: this.isFreeForm(name) ? Infinity : MAX_VALUES });
    if (!Object.entries(args).every(fits)) {
      const cause = `An argument holds over ${MAX_VALUES} values, or is nested over ${MAX_DEPTH} deep.`;
      throw new DomainError('invalid_arguments', cause, 'Send less in one call.');
    }
    const given = Object.entries(args);
    const isCommon = ([name]: [string, unknown]): boolean => Object.hasOwn(this.common.shape, name);
    return {
      input: this.check(
        this.spec.input,
        given.filter((entry) => !isCommon(entry)),
      ),
      common: this.check(this.common, given.filter(isCommon)),
    };
  }

  /** A plugin's or a workflow's own data, which has a limit in bytes, and whose lists no schema goes through. */
  private isFreeForm(name: string): boolean {
    const schema: unknown = this.spec.input.shape[name];
    const inner = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault ? schema.unwrap() : schema;
    return inner instanceof z.ZodRecord;
  }

  private check(schema: z.ZodObject, entries: [string, unknown][]): Record<string, unknown> {
    const parsed = schema.safeParse(withoutNulls(schema, Object.fromEntries(entries)));
    if (parsed.success) return parsed.data;
    const { name, input, suite = 'coding' } = this.spec;
    const unknownAtRoot = parsed.error.issues.some(
      ({ code, path }) => code === 'unrecognized_keys' && path.length === 0,
    );
    const own = Object.keys(input.shape).join(', ') || 'no arguments of its own';
    throw new DomainError(
      'invalid_arguments',
      `${describeIssues(parsed.error)}.`,
      unknownAtRoot ? `${name} takes ${own}.` : 'Correct it and call again.',
      {
        details:
          unknownAtRoot || suite !== 'coding'
            ? {}
            : { suggested_call: recovery('read_tool_manifest', { tool_name: name }) },
      },
    );
  }
}
