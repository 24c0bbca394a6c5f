import type { SearchQuery } from '@farhand/protocol';
import type { LineSink } from './collectors.js';
import type { PrintedLine } from './line-parser.js';
import { comparePaths } from './path-order.js';

/** Past so many pages of hits, or the time for them, a search in path order should fill one in a tenth of the tree. */
const PAGES = 10;
const MAX_LINES = 50_000;

/** Holds what a parallel search prints, until that is too much to be worth sorting. */
export class UnorderedLines implements LineSink {
  private readonly lines: PrintedLine[] = [];
  private readonly began = performance.now();
  private readonly patience = new AbortController();
  /** Fires when the search has taken too long since it filled a page. */
  readonly overdue = this.patience.signal;
  private hits = 0;

  constructor(
    private readonly query: SearchQuery,
    private readonly admits: (path: string) => boolean,
  ) {}

  get satisfied(): boolean {
    return this.hits > PAGES * this.pageEnd || this.lines.length >= MAX_LINES || this.overdue.aborted;
  }

  private get pageEnd(): number {
    return this.query.offset + this.query.limit;
  }

  take(line: PrintedLine): void {
    if (this.satisfied || !this.admits(line.path)) return;
    this.lines.push(line);
    const isHit = (line.isMatch && !line.continues) || this.query.mode !== 'matches';
    if (isHit && this.hits++ === this.pageEnd)
      setTimeout(() => this.patience.abort(), PAGES * (performance.now() - this.began)).unref();
  }

  /** As a search in path order would have printed them. The sort is stable, so each file's lines keep theirs. */
  replay(sink: LineSink): void {
    for (const line of this.lines.sort((a, b) => comparePaths(a.path, b.path))) sink.take(line);
  }
}
