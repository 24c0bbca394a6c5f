// Turns arguments as hosts and models really send them into what a tool's schema asks for, wherever only one thing can
// have been meant. The rest is left for validation to refuse. Only what the schema describes is entered, so a plugin's or
// a workflow's own data stays as it is.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { type Fields, isFields } from '../fields.js';
import { translate } from './synonyms.js';

/** Empty is something to write or to send here. */
const MAY_BE_EMPTY = /^(content|new_text|text|data|stdin)$|_base64$/;
/** A number has lost its spelling by now: 2.0 would be written as 2. */
const FILE_TEXT = /^content$|_text$/;
/** Such a text may be several values, and there is no telling where they part. */
const SEPARATED = /\s|,(?![^{]*\})/;

export interface Leniency {
  /** The arguments that would ask for everything if they were left out, so that empty must not be taken for absent. */
  narrowing: string[];
  /** The unknown arguments to leave out too, to find the call that would have worked. */
  drops?: (name: string) => boolean;
}

export function forgive(schema: z.ZodType, value: unknown, leniency: Leniency): unknown {
  const core = coreOf(schema);
  if (core instanceof z.ZodObject) return asObject(core, decoded(value, '{'), leniency);
  if (core instanceof z.ZodRecord) return decoded(value, '{');
  if (core instanceof z.ZodArray) {
    const given = decoded(value, '[');
    const isOne = isFields(given) || (typeof given === 'string' && given !== '' && !SEPARATED.test(given));
    const items: unknown = isOne ? [given] : given;
    return Array.isArray(items) ? items.map((item) => forgive(core.element as z.ZodType, item, leniency)) : value;
  }
  if (typeof value !== 'string')
    return core instanceof z.ZodString && Number.isSafeInteger(value) ? String(value) : value;
  const word = value.trim().toLowerCase();
  if (core instanceof z.ZodBoolean) return word === 'true' || word === 'false' ? word === 'true' : value;
  if (core instanceof z.ZodNumber) return /^-?\d+(\.\d+)?$/.test(word) ? Number(word) : value;
  return core instanceof z.ZodEnum ? (core.options.find((option) => option === word) ?? value) : value;
}

function asObject({ shape, def }: z.ZodObject, value: unknown, leniency: Leniency): unknown {
  const schemas = shape as Record<string, z.ZodType>;
  const known = Object.keys(schemas);
  const required = known.filter((name) => !isOptional(schemas[name]));
  // A list of paths stands for a list of objects that need only a path.
  const given = typeof value === 'string' && required.length === 1 ? { [required[0] ?? '']: value } : value;
  if (!isFields(given)) return given;

  const { own, foreign } = sorted(given, known);
  const isOpen = def.catchall !== undefined && !(def.catchall instanceof z.ZodNever);
  const list = isOpen ? undefined : listTaking(schemas, own, foreign);
  if (list !== undefined) own.set(list, [foreign]);
  const entries = [...own].flatMap(([name, field]) => {
    const schema = schemas[name] ?? z.unknown();
    const forgiven = typeof field === 'number' && FILE_TEXT.test(name) ? field : forgive(schema, field, leniency);
    return isOptional(schema) && !leniency.narrowing.includes(name) && isUnused(name, schema, forgiven)
      ? []
      : [[name, forgiven] as const];
  });
  const meant = Object.fromEntries(entries);
  // Among other blanks, this one is no wish to empty a file.
  if (meant.content === '' && meant.kind === undefined && entries.length < own.size) delete meant.content;
  const left = Object.entries(list === undefined ? foreign : {}).filter(([name]) => isOpen || !leniency.drops?.(name));
  return { ...meant, ...Object.fromEntries(left) };
}

/** The arguments under our names, and those that have none. One that contradicts another stays foreign. */
function sorted(given: Fields, known: string[]): { own: Map<string, unknown>; foreign: Fields } {
  // Hosts that make a model fill in every argument send null for those that it has no use for.
  const entries = Object.entries(given).filter(([, value]) => value !== null && value !== undefined);
  const own = new Map(entries.filter(([name]) => known.includes(name)));
  const foreign: [string, unknown][] = [];
  for (const [name, value] of entries.filter(([one]) => !known.includes(one))) {
    const meant = translate(name, given, known);
    const fields = Object.entries(meant ?? {});
    if (!meant || fields.some(([one, field]) => own.has(one) && !isDeepStrictEqual(own.get(one), field)))
      foreign.push([name, value]);
    else for (const [one, field] of fields) own.set(one, field);
  }
  return { own, foreign: Object.fromEntries(foreign) };
}

/** The list that was left out, and of which the foreign arguments make one item, as in `read_files {path}`. */
function listTaking(
  schemas: Record<string, z.ZodType>,
  own: Map<string, unknown>,
  foreign: Fields,
): string | undefined {
  if (Object.keys(foreign).length === 0) return undefined;
  const lists = Object.entries(schemas).filter(([name, schema]) => {
    const core = coreOf(schema);
    const item = core instanceof z.ZodArray && !own.has(name) ? coreOf(core.element as z.ZodType) : undefined;
    if (!(item instanceof z.ZodObject)) return false;
    const inner = sorted(foreign, Object.keys(item.shape));
    return (
      inner.own.size > 0 &&
      (Object.keys(inner.foreign).length === 0 ||
        !isOptional(schema) ||
        listTaking(item.shape, inner.own, inner.foreign) !== undefined)
    );
  });
  return lists.length === 1 ? lists[0]?.[0] : undefined;
}

function isUnused(name: string, schema: z.ZodType, value: unknown): boolean {
  if (value === '') return !MAY_BE_EMPTY.test(name);
  if (isFields(value)) return Object.keys(value).length === 0 && coreOf(schema) instanceof z.ZodObject;
  return (value === 0 || (Array.isArray(value) && value.length === 0)) && !schema.safeParse(value).success;
}

/** Some hosts send every list and object as a string of JSON. */
function decoded(value: unknown, opening: '[' | '{'): unknown {
  if (typeof value !== 'string' || !value.trimStart().startsWith(opening)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

function coreOf(schema: z.ZodType): z.ZodType {
  if (isOptional(schema)) return coreOf(schema.unwrap() as z.ZodType);
  return schema instanceof z.ZodPipe ? coreOf(schema.in as z.ZodType) : schema;
}

function isOptional(schema: z.ZodType | undefined): schema is z.ZodOptional | z.ZodDefault | z.ZodPrefault {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
}
