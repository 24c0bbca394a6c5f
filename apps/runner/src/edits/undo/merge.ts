import { type LineRange, installed } from '@farhand/protocol';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { encodingOf } from '../../files/encoding.js';
import { soleEnding, withEnding, withLf } from '../text/lines.js';
import { TextFile } from '../text/text-file.js';

const PATIENCE_MS = 15_000;

export interface MergeInput {
  current: string;
  base: string;
  wanted: string;
}

export interface MergeResult {
  units: string;
  /** Lines of `current`. */
  conflicts: LineRange[];
}

export interface Conflict {
  reason: string;
  ranges?: LineRange[];
}

/** Makes in `current` the change that leads from `base` to `wanted`. */
export async function merge(current: Buffer, base: Buffer, wanted: Buffer): Promise<Buffer | Conflict> {
  const name = encodingOf(current)?.name;
  if (name === undefined || [base, wanted].some((bytes) => encodingOf(bytes)?.name !== name)) {
    return { reason: 'it was changed since, and is binary or in another encoding' };
  }
  const [file, left] = [new TextFile('', current), new TextFile('', base)];
  // A formatter that converted the line endings has not thereby changed every line.
  const ending = soleEnding(file.units);
  const converted = ending !== undefined && ending !== soleEnding(left.units);
  const align = ({ units }: TextFile): string => (converted ? withEnding(withLf(units), ending) : units);

  const result = await inWorker({ current: file.units, base: align(left), wanted: align(new TextFile('', wanted)) });
  if (!result) return { reason: 'it was changed since, by too much to merge in time' };
  if (result.conflicts.length > 0)
    return { reason: 'the same or adjoining lines were changed since', ranges: result.conflicts };
  return file.bytesWith(result.units);
}

/** Comparing lines takes quadratic time at worst, so it runs where it holds up no other call and can be stopped. */
async function inWorker(workerData: MergeInput): Promise<MergeResult | undefined> {
  const worker = new Worker(installed('dist/apps/runner/src/edits/undo/merge.worker.js'), { workerData });
  const signal = AbortSignal.timeout(PATIENCE_MS);
  try {
    return (await once(worker, 'message', { signal }))[0] as MergeResult;
  } catch (error) {
    if (signal.aborted) return undefined;
    throw error;
  } finally {
    await worker.terminate();
  }
}
