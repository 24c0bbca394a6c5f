import type { FailedTest } from '@farhand/protocol';
import { stripVTControlCharacters } from 'node:util';
import type { StepFindings } from '../../findings.js';
import { firstLine, optionalNumber } from '../format.js';

const ASSERTION = /^(AssertionError|([Ee]rror: )?(expect[.(]|assert[.(]|Snapshot ))/m;
const TIMEOUT = /timeout of|timed out/i;
const STACK_FRAME = /^\s*at /;

export interface TestFailure {
  name: string;
  path?: string;
  line?: number;
  kind?: FailedTest['kind'];
  explanation: string;
  /** The values that were compared, where the explanation may shorten them. */
  values?: string;
}

export function reportFailure(failure: TestFailure, found: StepFindings): void {
  const { name, path, values = '' } = failure;
  const text = stripVTControlCharacters(failure.explanation);
  const guessed = ASSERTION.test(firstLine(text)) ? 'assertion' : TIMEOUT.test(firstLine(text)) ? 'unknown' : 'panic';
  // Only a text's first lines are signed, and a long diff may differ in its last.
  const said = `${text}\n${values}`.split('\n').filter((line) => !STACK_FRAME.test(line));
  const cause = said.map((line) => line.trim()).join(' ');
  const line = failure.line ?? (path ? lineIn(text, path) : undefined);
  found.failedTest({ name, kind: failure.kind ?? guessed, path, line, cause: `: ${cause}` }, text);
}

/** For what fails outside any test, as a file that does not load or a hook does. */
export function reportError(path: string | undefined, explanation: string, found: StepFindings, where?: string): void {
  const text = stripVTControlCharacters(explanation);
  const cause = /(\b\w*Error\b[ \w[\]]{0,40}|^error): .*/m.exec(text)?.[0] ?? firstLine(text);
  found.diagnostic({ severity: 'error', path, message: where ? `${where}: ${cause}` : cause }, text);
}

export function reportEarlyEnd(path: string | undefined, found: StepFindings): void {
  const message = 'The process ended before its tests did. A test, or code that it loads, may have exited it.';
  found.diagnostic({ severity: 'error', path, code: 'early_exit', message });
}

export function cutShort(tool: string): Error {
  return new Error(`${tool} ended before it had reported every test`);
}

function lineIn(stack: string, path: string): number | undefined {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return optionalNumber(/^\d+/.exec(stack.split(`${path}:`)[1] ?? stack.split(`${name}:`)[1] ?? '')?.[0]);
}
