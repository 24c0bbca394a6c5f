import { type DomainError, type LineRange, type MatchingMode, clip } from '@farhand/protocol';
import { setImmediate as breathe } from 'node:timers/promises';
import { SHOWN_CANDIDATES, notFound, refusal } from '../text/refusals.js';
import { LineFinder, type Matches, TIERS, type Tier } from './line-finder.js';
import { type Hunk, type Patch, bodyOf, oldSide } from './patch.js';

export interface Placed {
  hunk: Hunk;
  /** Indexes of the lines that it replaces: the first, and one past the last. */
  start: number;
  end: number;
}

export interface Rules {
  format: Patch['format'];
  matching: MatchingMode;
  warnings: string[];
}

interface Search {
  finder: LineFinder;
  hunk: Hunk;
  sought: string[];
  previous: Placed | undefined;
  matching: MatchingMode;
  label: string;
}

/** Where each hunk goes in the original lines, in the file's order. */
export async function placeHunks(path: string, lines: string[], hunks: Hunk[], rules: Rules): Promise<Placed[]> {
  const finder = new LineFinder(lines);
  const placed: Placed[] = [];
  const appended: Placed[] = [];
  for (const [index, hunk] of hunks.entries()) {
    await breathe();
    const sought = oldSide(hunk).map(bodyOf);
    const label = `${clip(path, 200)}, hunk ${index + 1}`;
    const search = { finder, hunk, sought, previous: placed.at(-1), matching: rules.matching, label };
    if (rules.format === 'codex' && sought.length === 0 && (hunk.anchors.length === 0 || hunk.atEnd)) {
      appended.push({ hunk, start: lines.length, end: lines.length });
      continue;
    }
    const { start, tier } = await (rules.format === 'codex' ? byAnchors(search) : byLineNumber(search));
    if (tier !== 'exact') rules.warnings.push(`${label} matched line ${start + 1} only loosely (${tier}).`);
    placed.push({ hunk, start, end: start + sought.length });
  }
  placed.sort((a, b) => a.start - b.start || a.end - b.end);
  const clash = placed.find(({ start }, index) => start < (placed[index - 1]?.end ?? 0));
  if (clash) {
    throw refusal(
      'overlapping_edits',
      `${clip(path, 200)}: two hunks overlap at line ${clash.start + 1}.`,
      'Join them.',
    );
  }
  return [...placed, ...appended];
}

/** Codex's way: each hunk comes after the one before, and after its own anchors. */
async function byAnchors(search: Search): Promise<{ start: number; tier: Tier }> {
  const { finder, hunk, sought, previous, matching } = search;
  let from = previous?.end ?? 0;
  let anchor: Matches | undefined;
  for (const text of hunk.anchors) {
    // Hunks in one function repeat its anchor, which by then lies behind.
    const repeated = previous?.hunk.anchors.includes(text) === true && !finder.find([text], TIERS, from);
    if (repeated) continue;
    anchor = finder.find([text], TIERS, from) ?? (await missing(search, [text], from, 'the line after "@@"'));
    if (matching === 'exact_unique' || sought.length === 0) requireCertain(search, anchor, 1);
    from = anchor.starts[0] + 1;
  }
  if (sought.length === 0) return { start: from, tier: anchor?.tier ?? 'exact' };

  if (anchor && hunk.anchors.at(-1)?.trim() === sought[0]?.trim()) from--;
  if (hunk.atEnd) from = Math.max(from, finder.lines.length - sought.length);
  let found =
    finder.find(sought, TIERS, from) ?? (await missing(search, sought, from, 'its context and removed lines'));
  if (matching === 'unique' && anchor?.starts.length === 1) {
    const end = blockEnd(finder.lines, anchor.starts[0]);
    found = narrowed(found, (start) => start < end);
  }
  requireCertain(search, found, sought.length);
  return { start: found.starts[0], tier: found.tier };
}

/** A diff's way: where it says if the lines are there, and otherwise wherever they can only be. */
async function byLineNumber(search: Search): Promise<{ start: number; tier: Tier }> {
  const { finder, hunk, sought, previous, label } = search;
  const drift = previous?.hunk.offset === undefined ? 0 : previous.start - previous.hunk.offset;
  const stated = hunk.offset === undefined ? [] : [hunk.offset + drift, hunk.offset];
  if (finder.lines.length === 0 && sought.length === 0) return { start: 0, tier: 'exact' };
  const start = stated.find((at) => at <= finder.lines.length && finder.holdsAt(sought, at));
  if (start !== undefined) return { start, tier: 'exact' };
  if (sought.length === 0) {
    const message = `${label} has no context, and no line number that the file has.`;
    throw refusal('context_mismatch', message, 'Add lines of context.');
  }
  const all =
    finder.find(sought, ['exact', 'trim_end']) ?? (await missing(search, sought, 0, 'its context and removed lines'));
  const found = narrowed(all, (at) => at >= (previous?.end ?? 0));
  requireCertain(search, found, sought.length);
  return { start: found.starts[0], tier: found.tier };
}

function narrowed(matches: Matches, keep: (start: number) => boolean): Matches {
  const [first, ...others] = matches.starts.filter(keep);
  return first === undefined ? matches : { ...matches, starts: [first, ...others] };
}

/** Where the block that a line opens ends, going by indentation. */
function blockEnd(lines: string[], opening: number): number {
  const depth = (line = ''): number => line.search(/\S/);
  const outer = depth(lines[opening]);
  const end = lines.findIndex((line, index) => index > opening && depth(line) >= 0 && depth(line) <= outer);
  return end < 0 ? lines.length : end;
}

function requireCertain({ matching, label }: Search, { tier, starts }: Matches, length: number): void {
  const reject = (problem: string, next: string): DomainError =>
    refusal('matching_mode_rejected', `${label} ${problem}.`, next, candidates(starts, length));
  if (matching === 'exact_unique' && tier !== 'exact') {
    throw reject(`matches only loosely (${tier})`, 'Copy the lines exactly.');
  }
  if (matching !== 'first_match' && starts.length > 1) {
    throw reject(`fits ${starts.length} places`, 'Add context that only one of them has.');
  }
}

async function missing({ finder, hunk, label }: Search, sought: string[], from: number, what: string): Promise<never> {
  const earlier = from > 0 ? finder.find(sought, TIERS) : undefined;
  if (!earlier) {
    const message = `${label}: the file does not have ${what}.`;
    throw await notFound('context_mismatch', message, { lines: finder.lines, sought, partial: false });
  }
  throw refusal(
    'context_mismatch',
    `${label}: the file has ${what}, but not ${hunk.atEnd ? 'at its end' : `after line ${from}`}.`,
    hunk.atEnd ? 'Remove "*** End of File".' : "Put hunks in the file's order, each after its anchor.",
    candidates(earlier.starts, sought.length),
  );
}

function candidates(starts: number[], length: number): { candidate_ranges: LineRange[]; reread?: LineRange } {
  const ranges = starts
    .slice(0, SHOWN_CANDIDATES)
    .map((start) => ({ start_line: start + 1, end_line: start + length }));
  return { candidate_ranges: ranges, reread: ranges[0] };
}
