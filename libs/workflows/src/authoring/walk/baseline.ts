import { existsSync, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { readJsonFile } from '../read-library.js';
import type { WalkReport } from './robot.js';

/** Characters, by workflow and then by mode. */
const Baselines = z.record(z.string(), z.record(z.string(), z.int().min(1)));

/** In the form of workflow-server's benchmark. A baseline is kept by workflow and mode, so both always match. */
export interface Comparison {
  referencePath: string;
  modeMatched: true;
  workflowMatched: true;
  /** `relative` is 100 for a walk as long as the baseline's. */
  deliveryCostIndex: { current: number; reference: number; relative: number };
}

export interface Gate {
  baseline: number;
  change_percent: number;
  passed: boolean;
}

export function compareWithBaseline(file: string, { workflow, mode, characters }: WalkReport): Comparison | undefined {
  const reference = existsSync(file) ? readJsonFile(file, Baselines)[workflow]?.[mode] : undefined;
  if (reference === undefined) return undefined;
  return {
    referencePath: file,
    modeMatched: true,
    workflowMatched: true,
    deliveryCostIndex: { current: characters, reference, relative: Math.round((1000 * characters) / reference) / 10 },
  };
}

export function gateOn({ deliveryCostIndex: { current, reference } }: Comparison, tolerancePercent: number): Gate {
  const change = (100 * (current - reference)) / reference;
  return { baseline: reference, change_percent: Math.round(change * 100) / 100, passed: change <= tolerancePercent };
}

export function saveBaseline(file: string, { workflow, mode, characters }: WalkReport): void {
  const all = existsSync(file) ? readJsonFile(file, Baselines) : {};
  writeFileSync(file, `${JSON.stringify({ ...all, [workflow]: { ...all[workflow], [mode]: characters } }, null, 2)}\n`);
}
