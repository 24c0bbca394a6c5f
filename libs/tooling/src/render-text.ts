import { type Fields, isFields } from './fields.js';
import type { ToolResult } from './invocation/result.js';

/** Fields that hold a file's or a program's own text, which is shown raw even when it is one line. */
const RAW_FIELD = /(^|_)(text|diff|tail|excerpt|stdout|stderr)$/;
/** Fields whose keys may be a plugin's, which must not pose as the result's own. */
const JSON_FIELD = /schema$|^structured_content$/;

/**
 * A result as a model reads it in the `direct` profile. Short values share a line as `key=value`, file text and logs
 * stand raw between fences, like rows become a table, and what the model must send back stays JSON.
 */
export function renderText(result: ToolResult, inText?: Fields): string {
  const output = result.success && inText ? { ...inText, ...result.output, ...inText } : result.output;
  const lines = [...(result.success ? [] : [`Error: ${result.error}`]), ...renderFields(output)];
  return lines.length > 0 ? lines.join('\n') : 'ok';
}

function renderFields(fields: Fields): string[] {
  const tokens: string[] = [];
  const blocks: string[] = [];
  for (const [key, value] of flatEntries(fields)) {
    const token = RAW_FIELD.test(key) && typeof value === 'string' && value !== '' ? undefined : asToken(value);
    if (token === undefined) blocks.push(...renderBlock(key, value));
    else tokens.push(`${key}=${token}`);
  }
  return tokens.length > 0 ? [tokens.join(' '), ...blocks] : blocks;
}

/** A batch item's `output` only wraps its fields. */
function flatEntries(fields: Fields): [string, unknown][] {
  return Object.entries(fields).flatMap(([key, value]): [string, unknown][] => {
    if (key === 'output' && isFields(value)) return flatEntries(value);
    return value === undefined ? [] : [[key, value]];
  });
}

/** A value that reads unambiguously without quotes, or `undefined`. */
function asToken(value: unknown): string | undefined {
  if (typeof value === 'string') return value === '' ? '""' : /[\s"\p{C}]/u.test(value) ? undefined : value;
  if (Array.isArray(value)) {
    const items = value.map((item) => (typeof item === 'object' ? undefined : asToken(item)));
    return items.every((item) => item !== undefined && !item.includes(',')) ? `[${items.join(',')}]` : undefined;
  }
  return isFields(value) ? undefined : String(value);
}

function renderBlock(key: string, value: unknown): string[] {
  if (typeof value === 'string') {
    const raw = RAW_FIELD.test(key) || (value.includes('\n') && !key.endsWith('path'));
    return raw ? [fence(key, value)] : [`${key}: ${asCell(value)}`];
  }
  if (Array.isArray(value)) return renderList(key, value);
  const fields = value as Fields;
  if (JSON_FIELD.test(key)) return [`${key}: ${JSON.stringify(fields)}`];
  if (isFollowUp(fields)) return [`${key}: ${asCall(fields)}`];
  const [first, ...rest] = renderFields(fields);
  if (first === undefined) return [];
  return rest.length === 0 && !first.includes('\n')
    ? [`${key}: ${first}`]
    : [`${key}:`, ...[first, ...rest].map(indent)];
}

function renderList(key: string, items: unknown[]): string[] {
  if (!items.every(isFields)) return [`${key}:`, ...items.map((item) => `- ${asCell(item)}`)];
  if (items.every(isFollowUp)) return [`${key}:`, ...items.map((item) => `- ${asCall(item)}`)];
  const rows = items.map((item) => new Map(flatEntries(item)));
  const fitsCell = ([column, value]: [string, unknown]): boolean =>
    typeof value === 'string' ? !value.includes('\n') || column.endsWith('path') : asToken(value) !== undefined;
  if (rows.length > 1 && rows.every((row) => [...row].every(fitsCell))) return renderTable(key, rows);
  return [
    `${key}:`,
    ...items.flatMap((item) => {
      const [first = '', ...rest] = renderFields(item);
      return first.includes('\n') ? ['-', first, ...rest.map(indent)] : [`- ${first}`, ...rest.map(indent)];
    }),
  ];
}

function renderTable(key: string, rows: Map<string, unknown>[]): string[] {
  const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const line = (row: Map<string, unknown>): string => {
    const cells = columns.map((column) => (row.has(column) ? asCell(row.get(column), column === columns.at(-1)) : ''));
    while (cells.at(-1) === '') cells.pop();
    return cells.join('|');
  };
  return [`${key} (${columns.join('|')}):`, ...rows.map(line)];
}

/** Quoted only where it could pass for another line or, unless it is the last, another cell. */
function asCell(value: unknown, last = true): string {
  if (typeof value !== 'string') return asToken(value) ?? JSON.stringify(value);
  return /[\n\r]/.test(value) || (!last && value.includes('|')) ? JSON.stringify(value) : value;
}

function asCall(followUp: Fields): string {
  return `${String(followUp.tool)} ${JSON.stringify(followUp.arguments)} (${String(followUp.follow_up_kind)})`;
}

/** The fence is longer than any run of backticks inside, so the text cannot close it and pose as the result. */
function fence(key: string, text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const marks = '`'.repeat(longest + 1);
  return `${marks}${key}\n${text}${text.endsWith('\n') ? '' : '\n'}${marks}`;
}

/** Fenced text keeps its own indentation exactly. */
function indent(line: string): string {
  return line.includes('\n') ? line : ` ${line}`;
}

function isFollowUp(fields: Fields): boolean {
  return typeof fields.follow_up_kind === 'string' && typeof fields.tool === 'string';
}
