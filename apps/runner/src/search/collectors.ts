import type { NumberedLine, SearchFindings, SearchHit, SearchQuery } from '@farhand/protocol';
import type { PrintedLine } from './line-parser.js';
import { FirstFew, comparePaths } from './path-order.js';

export type Page = Pick<SearchFindings, 'hits' | 'cutBy' | 'totals'>;

export interface LineSink {
  take(line: PrintedLine): void;
  /** Set once more lines would be of no use. */
  readonly satisfied: boolean;
}

/** Turns ripgrep's output in one result mode into a page of hits. */
export interface Collector extends LineSink {
  readonly flags: string[];
  page(): Page;
}

/** How much of a match that spans lines is shown. */
const MAX_MATCH_LINES = 30;

type Admits = (path: string) => boolean;

export function collectorFor(query: SearchQuery, admits: Admits, maxBytes: number): Collector {
  return query.mode === 'matches' ? new LineCollector(query, admits, maxBytes) : new FileCollector(query, admits);
}

const byPath = (a: SearchHit, b: SearchHit): number => comparePaths(a.path, b.path);

/** Matching lines with their context. ripgrep prints each file's lines together, even when it runs in parallel. */
class LineCollector implements Collector {
  readonly flags: string[];
  private readonly hits: SearchHit[] = [];
  private cutBy?: 'limit' | 'size';
  private matchesSeen = 0;
  private bytes = 0;
  private file = { path: '', admitted: false };
  /** The last match, unless it belongs to an earlier page. `line` is where it ends. */
  private latest?: { hit: SearchHit; line: number; context: NumberedLine[] };
  private leadIn: NumberedLine[] = [];

  constructor(
    private readonly query: SearchQuery,
    private readonly admits: Admits,
    private readonly maxBytes: number,
  ) {
    this.flags = [
      '--line-number',
      '--column',
      '--no-context-separator',
      `--before-context=${query.before}`,
      `--after-context=${query.after}`,
      `--max-count=${query.offset + query.limit + 1}`,
    ];
  }

  get satisfied(): boolean {
    return this.cutBy !== undefined;
  }

  page(): Page {
    return { hits: this.hits.sort(byPath), cutBy: this.cutBy };
  }

  take({ path, number: line, isMatch, continues, text, cut }: PrintedLine): void {
    if (path !== this.file.path) {
      this.file = { path, admitted: this.admits(path) };
      this.latest = undefined;
      this.leadIn = [];
    }
    if (!this.file.admitted || this.satisfied) return;
    const numbered = { line, text, cut };
    if (continues) this.extendMatch(numbered);
    else if (isMatch) this.takeMatch(path, numbered);
    else if (this.latest && line - this.latest.line <= this.query.after) this.keep(this.latest.context, numbered);
    else this.leadIn.push(numbered);
  }

  private extendMatch(next: NumberedLine): void {
    if (!this.latest) return;
    const rest = (this.latest.hit.rest ??= { lines: [], endLine: 0 });
    this.latest.line = rest.endLine = next.line;
    if (rest.lines.length + 1 < MAX_MATCH_LINES) this.keep(rest.lines, next);
  }

  private takeMatch(path: string, match: NumberedLine): void {
    const leadIn = this.leadIn.splice(0).filter(({ line }) => match.line - line <= this.query.before);
    if (++this.matchesSeen <= this.query.offset) return;
    if (this.hits.length === this.query.limit) this.cutBy = 'limit';
    else if (this.bytes > this.maxBytes) this.cutBy = 'size';
    if (this.satisfied) return;
    const context: NumberedLine[] = [];
    for (const line of leadIn) this.keep(context, line);
    const hit = { path, match, context };
    this.latest = { hit, line: match.line, context };
    this.bytes += path.length + match.text.length;
    this.hits.push(hit);
  }

  private keep(context: NumberedLine[], line: NumberedLine): void {
    context.push(line);
    this.bytes += line.text.length + 1;
  }
}

/** Matching files. A count reads on to the end for its totals, so it keeps the first files by path as it goes. */
class FileCollector implements Collector {
  readonly flags: string[];
  private readonly files: FirstFew<SearchHit>;
  private readonly counting: boolean;
  private lines = 0;

  constructor(
    private readonly query: SearchQuery,
    private readonly admits: Admits,
  ) {
    this.counting = query.mode === 'count';
    this.flags = this.counting ? ['--count'] : ['--count', '--max-count=1'];
    this.files = new FirstFew(query.offset + query.limit, byPath);
  }

  get satisfied(): boolean {
    return !this.counting && this.hasMore;
  }

  page(): Page {
    return {
      hits: this.files.items().slice(this.query.offset),
      cutBy: this.hasMore ? 'limit' : undefined,
      totals: this.counting ? { files: this.files.seen, lines: this.lines } : undefined,
    };
  }

  private get hasMore(): boolean {
    return this.files.seen > this.query.offset + this.query.limit;
  }

  take({ path, number: count }: PrintedLine): void {
    if (this.satisfied || !this.admits(path)) return;
    this.lines += count;
    this.files.add(this.counting ? { path, count } : { path });
  }
}
