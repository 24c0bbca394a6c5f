import { PLACEHOLDER, SAMPLES, isTemplate } from './exemptions.js';
import type { Fault } from './fault.js';
import { parserFor } from './parsers.js';

const DATA_FILE = /\.(jsonc?|ya?ml|toml)$/i;
/** A value that a deployment script or a build fills in. */
const BARE_PLACEHOLDER = /^\{?\{[{ ]*[\w.$][^:"]*\}\}|^\$\{?\w|^@\w+@/;
/** Jekyll and its like fill in any file that begins so. */
const FRONT_MATTER = /^---\n(.*\n)*?---\n/;

export interface Version {
  path: string;
  /** Without a BOM, and with `\n` for every CRLF. */
  text: string;
}

export interface Rewrite {
  /** Absent for a new file. */
  before?: Version;
  after: Version;
}

/**
 * The fault that a change gave a file. A parser stops at the first, so it cannot tell a new one from an old one that was
 * hidden, and a file that did not parse before has none.
 */
export async function newFault({ before, after }: Rewrite): Promise<Fault | undefined> {
  const parse = parserFor(after.path);
  const fault = await parse?.(after.text);
  if (!parse || !fault || isExempt({ before, after }, fault)) return undefined;
  return before && (await (parserFor(before.path) ?? parse)(before.text)) ? undefined : fault;
}

function isExempt({ before, after: { path, text } }: Rewrite, { line, column = 1 }: Fault): boolean {
  const lines = text.split('\n');
  const atFault = Array.from(lines[line - 1] ?? '').slice(column - 1);
  if (DATA_FILE.test(path) && BARE_PLACEHOLDER.test(atFault.join(''))) return true;
  if (FRONT_MATTER.test(text) && !/\.ya?ml$/i.test(path)) return true;
  if (!before) return SAMPLES.test(path) || isTemplate(path, text);
  // A template that parsed as it stood, as a playbook does, is judged while its placeholders stay as they were.
  const marked = (all: string[]): string => all.filter((one) => PLACEHOLDER.test(one)).join('\n');
  return isTemplate(path, text) && (/^\s*\{[{%]/m.test(text) || marked(lines) !== marked(before.text.split('\n')));
}
