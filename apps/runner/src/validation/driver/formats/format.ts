import { readFile, stat } from 'node:fs/promises';
import type { StepFindings } from '../findings.js';
import { EXCERPT_LENGTH, EXCERPT_LINES, LINE_LENGTH, type Step } from '../plan.js';

const MAX_REPORT_BYTES = 64 * 1024 * 1024;

export interface StepContext {
  step: Step;
  /** The folder for this step's report files. */
  reports: string;
  startedAt: number;
  found: StepFindings;
  log: (line: string) => void;
}

/** Reads one run of a tool. */
export interface Reading {
  /** Returns what the job's log shows for this line of output, so that people and models need not read JSON. */
  line?: (text: string) => string | undefined;
  /** Reads the report files once the tool has ended. */
  finish?: (exitCode: number) => Promise<void> | void;
}

/** What a format puts in the place of the planned command's parts. */
export type Settled = Partial<Pick<Step, 'argv' | 'env' | 'bins'>>;

export interface Format {
  /** Completes a command that depends on what is installed where it runs. A string says what is missing there. */
  settle?(context: StepContext): Promise<Settled | string>;
  /** Adds to the command's environment. */
  prepare?(context: StepContext): Promise<Record<string, string>>;
  read(context: StepContext): Reading;
  /** Output by which a failed run shows that the tool or the project's dependencies are not installed. */
  missing?: RegExp;
  /** The exit code by which the tool says that it found no tests. */
  noTestsExit?: number;
}

/** What the log shows for a line. One that only looks like the tool's JSON, as a test may print, is plain text. */
export function readLine(reading: Reading, text: string): string | undefined {
  try {
    return reading.line ? reading.line(text) : text;
  } catch {
    return text;
  }
}

/** A report that has to be parsed whole. */
export async function readReport(path: string): Promise<string> {
  const { size } = await stat(path);
  if (size > MAX_REPORT_BYTES) throw new Error(`it is over ${MAX_REPORT_BYTES / 1024 / 1024} MB`);
  const bytes = await readFile(path);
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  return new TextDecoder(encoding).decode(bytes);
}

/** A test runner that left no report did not get to its end, so an exit code of 0 is not its verdict. */
export function unreported(tool: string, exitCode: number, found: StepFindings): void {
  const message = `${tool} ended before it wrote its report. A test may have exited the process.`;
  if (exitCode === 0) found.diagnostic({ severity: 'error', message });
}

/** Tools mix their JSON lines with plain ones, and with whatever the tests print. */
export function jsonLine(text: string): object | undefined {
  if (!text.startsWith('{')) return undefined;
  try {
    return JSON.parse(text) as object;
  } catch {
    return undefined;
  }
}

/** As much of the end of a text as a reply will show, for output whose point comes last. */
export function lastLines(text: string): string {
  const lines = text.split('\n').filter((line) => line.trim());
  let room = EXCERPT_LENGTH;
  const start = lines.findLastIndex((line) => (room -= Math.min(line.length, LINE_LENGTH) + 1) < 0);
  return lines
    .slice(start + 1)
    .slice(-EXCERPT_LINES)
    .join('\n');
}

export function firstLine(text: string): string {
  return /\S.*/.exec(text)?.[0] ?? '';
}

export function optionalNumber(digits: string | undefined): number | undefined {
  return Number(digits) || undefined;
}
