import type { CheckOutcome, TestCounts } from '@farhand/protocol';
import { createHash } from 'node:crypto';

export interface TestRecord {
  /** The same in every run, wherever in its file the test stands. */
  name: string;
  /** Its file, or else its package or program, from the root. */
  path?: string;
  outcome: 'passed' | 'failed' | 'skipped';
  /** Equal for failures of the same kind. */
  signature?: string;
}

export interface ErrorRecord {
  path?: string;
  line?: number;
  code?: string;
  message: string;
  signature: string;
}

/** All of one step's results, so that it can be compared with a run on other source. They stay on the runner. */
export interface StepDetails {
  tests: TestRecord[];
  errors: ErrorRecord[];
  /** Some tests or errors are not listed, so the absence of one shows nothing. */
  partial?: boolean;
  /** Each test file runs in a process or realm of its own, so a new one cannot affect the others. */
  isolated?: boolean;
  /** Why the run may not have been about this source at all. */
  doubt?: string;
  /** For each measured file, the lines with code that no test ran. A file that could not be measured is absent. */
  unrun?: Record<string, number[]>;
  /** The measured files that were not even compiled. */
  unbuilt?: string[];
  /** The first modules that failures name as not found. */
  missing?: string[];
}

/** What the driver leaves for each step that it began. */
export interface StepRecord extends StepDetails {
  outcome: CheckOutcome;
  counts?: TestCounts;
  problem?: string;
}

const SIGNED_LINES = 12;
/** Stack frames and quoted source move when the code around them does. */
const FRAME = /^\s*(at |File "|❯ |goroutine \d|\S+\.go:\d+ \+0x|>?\s*\d*\s*\||\^+\s*$|\d+: \S+::)/;
const VOLATILE = new RegExp(
  [
    /(?<=\.\w{1,6})[:(]\d+(?:[:,]\d+)?\)?/,
    /\bline \d+/,
    /\b0x[\da-f]+|\b[\da-f-]{12,}\b/,
    /\d{4}-\d\d-\d\d[T ][\d:.]+|\b\d\d:\d\d:\d\d[\d.]*/,
    /\b\d+(?:\.\d+)? ?(?:[nµm]?s|seconds?)\b/,
    /(?<=localhost|127\.0\.0\.1|\[::1?\]|::1):\d+/,
    /(?:\/tmp|\/var\/folders)\/[^\s'"`]*/,
    /(?<=^thread '[^']{0,500}') \(\d+\)|\b(?:pid|process)[ =:]+\d+/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

/** What a failure says, without the places, times and addresses that differ from run to run. */
export function signatureOf(explanation: string, root: string): string {
  const lines = explanation
    .replaceAll(root, '')
    .split('\n')
    .filter((line) => line.trim() && !FRAME.test(line))
    .slice(0, SIGNED_LINES)
    .map((line) => line.trim().replace(VOLATILE, ''));
  return createHash('sha256').update(lines.join('\n')).digest('base64url').slice(0, 12);
}

const NOT_FOUND =
  /(?:Cannot find (?:module|package)|Failed to (?:resolve (?:entry for package|import)|load url)|No module named) ['"]?([^'"\s]{1,300})/;

/** The module that a failure could not find, as Node, its test runners, TypeScript and Python word that. */
export function missingModuleIn(explanation: string): string | undefined {
  return NOT_FOUND.exec(explanation)?.[1];
}
