import { open } from 'node:fs/promises';
import type { StepFindings } from '../../findings.js';
import { type TestFailure, cutShort, reportEarlyEnd, reportError, reportFailure } from './failures.js';

/** A line of the report that Farhand's own reporters write. */
export type ResultLine =
  | { type: 'passed' | 'skipped'; name: string; path?: string }
  | ({ type: 'failed' } & TestFailure)
  | { type: 'error'; path?: string; where?: string; explanation: string }
  | { type: 'early'; path?: string }
  | { type: 'end'; isolated: boolean; partial?: boolean };

/** Throws if the report has no end, after noting all that it has. */
export async function readResults(tool: string, report: string, found: StepFindings): Promise<void> {
  let isWhole = false;
  const file = await open(report);
  try {
    for await (const json of file.readLines()) {
      const line = JSON.parse(json) as ResultLine;
      if (line.type === 'failed') reportFailure(line, found);
      else if (line.type === 'error') reportError(line.path, line.explanation, found, line.where);
      else if (line.type === 'early') reportEarlyEnd(line.path, found);
      else if (line.type === 'end') {
        isWhole = true;
        noteRun(found, line.isolated);
        if (line.partial) found.details.partial = true;
      } else found.test(line.type === 'passed' ? 'passed' : 'skipped', line);
    }
  } finally {
    await file.close();
  }
  if (!isWhole) throw cutShort(tool);
}

/** A script may run several test runners, and its files are isolated only if they are in each. */
export function noteRun(found: StepFindings, isolated: boolean): void {
  found.count();
  found.details.isolated = isolated && found.details.isolated !== false;
}
