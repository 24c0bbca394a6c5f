import { parentPort, workerData } from 'node:worker_threads';
import { diff3Merge } from 'node-diff3';
import { splitLines } from '../text/lines.js';
import type { MergeInput, MergeResult } from './merge.js';

const { current, base, wanted } = workerData as MergeInput;
const regions = diff3Merge(splitLines(current), splitLines(base), splitLines(wanted), { excludeFalseConflicts: true });

parentPort?.postMessage({
  units: regions.map(({ ok }) => ok?.join('') ?? '').join(''),
  conflicts: regions.flatMap(({ conflict }) =>
    conflict ? { start_line: conflict.aIndex + 1, end_line: conflict.aIndex + Math.max(conflict.a.length, 1) } : [],
  ),
} satisfies MergeResult);
