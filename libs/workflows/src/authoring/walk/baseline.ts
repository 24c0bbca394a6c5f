import { DomainError } from '@farhand/protocol';
import { existsSync, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { readJsonFile } from '../read-library.js';
import type { WalkReport } from './robot.js';

/** Characters, by workflow and then by mode. */
const Baselines = z.record(z.string(), z.record(z.string(), z.int().min(1)));

interface Gate {
  baseline: number;
  change_percent: number;
  passed: boolean;
}

export function compareWithBaseline(
  file: string,
  { workflow, mode, characters }: WalkReport,
  tolerancePercent: number,
): Gate {
  const baseline = existsSync(file) ? readJsonFile(file, Baselines)[workflow]?.[mode] : undefined;
  if (baseline === undefined)
    throw new DomainError(
      'not_found',
      `${file} has no baseline for ${workflow} in ${mode} mode.`,
      'Record one with --save-baseline.',
    );
  const change = (100 * (characters - baseline)) / baseline;
  return { baseline, change_percent: Math.round(change * 100) / 100, passed: change <= tolerancePercent };
}

export function saveBaseline(file: string, { workflow, mode, characters }: WalkReport): void {
  const all = existsSync(file) ? readJsonFile(file, Baselines) : {};
  writeFileSync(file, `${JSON.stringify({ ...all, [workflow]: { ...all[workflow], [mode]: characters } }, null, 2)}\n`);
}
