import { type LineRange, clip } from '@farhand/protocol';
import { distance } from 'fastest-levenshtein';
import { setImmediate as breathe } from 'node:timers/promises';
import { type Fits, nameDifference } from './difference.js';
import { gist } from './folds.js';

const PATIENCE_MS = 1500;
const SLICE_MS = 8;
/** Longer lines, as in minified code, are probed and shown in part. */
const LONG_LINE = 1000;
const PROBE_LENGTH = 24;
const COMPARED_LENGTH = 200;
const VOTES_PER_LINE = 8;
const MIN_LIKENESS = 0.5;
const SHOWN_LINES = 12;
export const SHOWN_LENGTH = 1500;

interface Nearest extends LineRange {
  text: string;
  difference: string;
}

/**
 * The place most like some lines that were not found, and how it differs. It lets other calls run meanwhile, and
 * gives the best so far when its time is up. `partial` says that the first and last line may be parts of lines.
 */
export async function nearestText(lines: string[], sought: string[], partial: boolean): Promise<Nearest | undefined> {
  const scan = scanner(lines, performance.now() + PATIENCE_MS);
  const found = (await byAgreeingLines(scan, sought)) ?? (await bySimilarLine(scan, sought));
  if (found === undefined) return undefined;

  const start = Math.max(found, 0);
  const fitsAt = (index: number): Fits => {
    const [openStart, openEnd] = [partial && index === 0, partial && index === sought.length - 1];
    if (openStart) return (line, part) => (openEnd ? line.includes(part) : line.endsWith(part));
    return (line, part) => (openEnd ? line.startsWith(part) : line === part);
  };
  const lineAt = (index: number): string => relevantPart(lines[start + index] ?? '', sought[index] ?? '');
  const firstMisfit = sought.findIndex((part, index) => {
    const line = lines[start + index];
    return line === undefined || part.length > line.length || !fitsAt(index)(lineAt(index), part);
  });
  const misfit = Math.max(firstMisfit, 0);
  const differing = start + misfit;

  const end = Math.min(start + sought.length, lines.length);
  const from = Math.max(start, Math.min(differing - 2, end - SHOWN_LINES));
  const shown = Array.from({ length: Math.min(end - from, SHOWN_LINES) }, (_, at) => lineAt(from - start + at));
  let difference = 'the file ends before your text does';
  if (differing < lines.length) {
    const [line, part] = [lineAt(misfit), sought[misfit] ?? ''];
    const how = firstMisfit < 0 || line.includes('\ufffd') ? undefined : blankLineMisfit(line, part);
    difference = `at line ${differing + 1}, ${how ?? nameDifference(line, part.slice(0, LONG_LINE), fitsAt(misfit))}`;
  }
  return {
    start_line: from + 1,
    end_line: from + shown.length,
    text: clip(shown.join('\n'), SHOWN_LENGTH),
    difference,
  };
}

type Scan = (visit: (line: string, index: number) => void) => Promise<void>;

function scanner(lines: string[], deadline: number): Scan {
  return async (visit) => {
    let pauseAt = 0;
    for (const [index, line] of lines.entries()) {
      if (index % 32 === 0 && performance.now() > pauseAt) {
        if (index > 0 && performance.now() > deadline) return;
        await breathe();
        pauseAt = performance.now() + SLICE_MS;
      }
      visit(line, index);
    }
  };
}

/** Each line of the file that resembles a sought one votes for where the sought text would then begin. */
async function byAgreeingLines(scan: Scan, sought: string[]): Promise<number | undefined> {
  const offsets = new Map<string, number[]>();
  let weight = 0;
  for (const [offset, line] of sought.entries()) {
    const key = gist(line);
    weight += key.length;
    if (key !== '') offsets.set(key, [...(offsets.get(key) ?? []), offset].slice(0, VOTES_PER_LINE));
  }
  const votes = new Map<number, number>();
  // A lone brace or keyword in common is no resemblance.
  let best: { start?: number; score: number } = { score: weight / 5 };
  await scan((line, index) => {
    const key = line.length > LONG_LINE ? '' : gist(line);
    for (const offset of offsets.get(key) ?? []) {
      const score = (votes.get(index - offset) ?? 0) + key.length;
      votes.set(index - offset, score);
      if (score > best.score) best = { start: index - offset, score };
    }
  });
  return best.start;
}

async function bySimilarLine(scan: Scan, sought: string[]): Promise<number | undefined> {
  const longest = sought.reduce((a, b) => (b.trim().length > a.trim().length ? b : a), '');
  const key = gist(longest.slice(0, COMPARED_LENGTH));
  if (key === '') return undefined;
  let best: { start?: number; likeness: number } = { likeness: MIN_LIKENESS };
  await scan((line, index) => {
    const candidate = gist(relevantPart(line, longest));
    const compared = candidate.slice(0, COMPARED_LENGTH);
    let likeness = candidate.includes(key) ? 1 : 0;
    if (likeness === 0 && Math.min(compared.length / key.length, key.length / compared.length) > best.likeness) {
      likeness = 1 - distance(compared, key) / Math.max(compared.length, key.length);
    }
    if (likeness < MIN_LIKENESS && probe(line, longest) !== undefined) likeness = MIN_LIKENESS + 0.01;
    if (likeness > best.likeness) best = { start: index - sought.indexOf(longest), likeness };
  });
  return best.start;
}

/** Where a sought line would begin in a line that holds its head or its tail. */
function probe(line: string, sought: string): number | undefined {
  if (sought.trim().length < PROBE_LENGTH) return undefined;
  const head = line.indexOf(sought.trimStart().slice(0, PROBE_LENGTH));
  if (head >= 0) return head;
  const tail = line.indexOf(sought.trimEnd().slice(-PROBE_LENGTH));
  return tail < 0 ? undefined : tail + PROBE_LENGTH - sought.length;
}

function relevantPart(line: string, sought: string): string {
  if (line.length <= LONG_LINE) return line;
  const start = Math.max(0, (probe(line, sought) ?? 0) - PROBE_LENGTH);
  return line.slice(start, start + Math.min(sought.length + 4 * PROBE_LENGTH, LONG_LINE));
}

function blankLineMisfit(line: string, sought: string): string | undefined {
  if ((line.trim() === '') === (sought.trim() === '')) return undefined;
  return line.trim() === ''
    ? 'the file has a blank line that yours lacks'
    : 'yours has a blank line that the file lacks';
}
