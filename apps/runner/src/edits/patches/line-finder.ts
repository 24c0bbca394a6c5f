import { composed, plainPunctuation } from '../text/folds.js';
import { occurrences } from '../text/occurrences.js';

const FOLDS = {
  exact: (line: string) => line,
  trim_end: (line: string) => line.trimEnd(),
  trim: (line: string) => line.trim(),
  normalized: (line: string) => plainPunctuation(composed(line)).trim(),
};

export type Tier = keyof typeof FOLDS;
export const TIERS = Object.keys(FOLDS) as Tier[];

export interface Matches {
  tier: Tier;
  /** Indexes of lines, ascending. Never empty. */
  starts: [number, ...number[]];
}

/** Finds runs of lines in a file, from strict to lenient. */
export class LineFinder {
  private readonly folded = new Map<Tier, string[]>();

  constructor(readonly lines: string[]) {}

  /** The matches in the first tier that has any. */
  find(sought: string[], tiers: readonly Tier[], from = 0): Matches | undefined {
    for (const tier of tiers) {
      const lines = this.folded.get(tier) ?? this.lines.map(FOLDS[tier]);
      this.folded.set(tier, lines);
      const [first, ...others] = occurrences(lines, sought.map(FOLDS[tier]), from);
      if (first !== undefined) return { tier, starts: [first, ...others] };
    }
    return undefined;
  }

  holdsAt(sought: string[], start: number): boolean {
    return start >= 0 && sought.every((line, index) => this.lines[start + index] === line);
  }
}
