import { stripVTControlCharacters } from 'node:util';
import { type Part, type Sections, Unreadable } from './messages.js';
import { MAX_SECTION_LENGTH, abridged, plainLines } from './parts.js';
import { sourceLines } from './source-lines.js';

const MAX_OUTPUTS = 6;
/** Characters that are kept from each end of an output. */
const OUTPUT_END = 400;
const TEXT_TYPES = ['text/markdown', 'text/plain'];
const DATA_URL = /(data:[\w/+.-]{1,60};base64,)[\w+/=]{200}[\w+/=]*/g;

type Fields = Record<string, unknown>;

interface Output {
  label: string;
  text: string;
}

/** Tools write notebooks loosely, so a field of the wrong type reads as absent. */
export function notebookCells(json: string, margin: number): Sections {
  const { cells } = fieldsOf(parse(json));
  if (!Array.isArray(cells)) throw new Unreadable('has no list of cells');
  const lines = sourceLines(json);
  return { total: cells.length, read: (number) => cellParts(fieldsOf(cells[number - 1]), number, lines, margin) };
}

function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new Unreadable('is not valid JSON');
  }
}

function cellParts(cell: Fields, number: number, lines: (string | undefined)[], margin: number): Part[] {
  const facts = [
    nameOf(cell.cell_type) || 'unknown',
    typeof cell.execution_count === 'number' && `run ${cell.execution_count}`,
    lines[number - 1] && `raw lines ${lines[number - 1]}`,
  ];
  const source = plainLines(joined(cell.source).replace(DATA_URL, '$1…'));
  const outputs = outputsOf(cell);
  const shown = ({ label, text }: Output): Part[] => [
    { text: `[${label}]\n` },
    ...abridged(plainLines(lastRedraws(text)), OUTPUT_END, OUTPUT_END, margin),
  ];
  // An error comes last, so the last output is always shown.
  const skipped = outputs.length > MAX_OUTPUTS ? outputs.length - MAX_OUTPUTS : 0;
  if (skipped > 0) outputs.splice(MAX_OUTPUTS - 1, skipped, { label: `${skipped} more outputs`, text: '' });
  return [
    { text: `--- cell ${number}: ${facts.filter(Boolean).join(', ')} ---\n` },
    ...abridged(source, MAX_SECTION_LENGTH, 0, margin),
    ...outputs.flatMap(shown),
  ];
}

/** A kernel sends a stream in pieces, which are joined here. */
function outputsOf({ outputs }: Fields): Output[] {
  const all: Output[] = [];
  for (const fields of Array.isArray(outputs) ? outputs.map(fieldsOf) : []) {
    const [last, output] = [all.at(-1), outputOf(fields)];
    if (fields.output_type === 'stream' && last?.label === output.label) last.text += output.text;
    else all.push(output);
  }
  return all;
}

function outputOf({ output_type: type, name, text, ename, evalue, traceback, data }: Fields): Output {
  if (type === 'stream') return { label: nameOf(name) || 'stdout', text: joined(text) };
  if (type === 'error') {
    const [summary, trace] = [`${joined(ename)}: ${joined(evalue)}`, stripVTControlCharacters(joined(traceback, '\n'))];
    return { label: 'error', text: trace.includes(summary) ? trace : `${trace}\n${summary}`.trimStart() };
  }
  const forms = fieldsOf(data);
  const textType = TEXT_TYPES.find((one) => one in forms) ?? '';
  const others = Object.keys(forms).filter((one) => !TEXT_TYPES.includes(one));
  const hidden = others.slice(0, MAX_OUTPUTS).map(nameOf).join(', ');
  return { label: hidden ? `output; not shown: ${hidden}` : 'output', text: joined(forms[textType]) };
}

/** A progress bar draws its line many times. */
function lastRedraws(text: string): string {
  const lastOf = (line: string): string => line.split('\r').findLast((draw) => draw.trim() !== '') ?? '';
  return text.split('\n').map(lastOf).join('\n');
}

function joined(value: unknown, separator = ''): string {
  return [value]
    .flat()
    .filter((line) => typeof line === 'string')
    .join(separator);
}

function nameOf(value: unknown): string {
  return typeof value === 'string' && /^[\w/+.-]{1,80}$/.test(value) ? value : '';
}

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : {};
}
