import { DomainError, type SearchFindings, type SearchQuery } from '@farhand/protocol';
import type { Masks } from '../masking/masks.js';
import { type Collector, type LineSink, type Page, collectorFor } from './collectors.js';
import { Globs } from './globs.js';
import { LineParser } from './line-parser.js';
import { maskKeyLines } from './mask-key-lines.js';
import { searchRegex, spansLines } from './pattern.js';
import { type RipgrepRun, ripgrep, walkFiles } from './ripgrep.js';
import type { SearchScope } from './search-scope.js';
import { UnorderedLines } from './unordered-lines.js';

type Pass = RipgrepRun & { binaryMatch: boolean };

/** ripgrep holds a whole file in memory to search across its lines, and several files at once. */
const MAX_SPANNED_MIB = 32;

/** One query, from its first ripgrep to its findings. */
export class QueryRun {
  private readonly globs: Globs;
  private readonly flags: string[];
  private readonly spansLines: boolean;
  private readonly admits = (path: string): boolean =>
    this.globs.includes(path) && !this.scope.project.secrets.hides(path);

  constructor(
    private readonly query: SearchQuery,
    private readonly scope: SearchScope,
    private readonly maxBytes: number,
    private readonly masks: Masks,
    private readonly signal: AbortSignal,
  ) {
    this.globs = new Globs(query.includeGlobs, query.excludeGlobs);
    this.spansLines = query.multiline === true || spansLines(query.pattern, query.literal);
    if (this.spansLines && !scope.isFolder && scope.bytes > MAX_SPANNED_MIB * 2 ** 20) {
      throw new DomainError(
        'too_large',
        `A file over ${MAX_SPANNED_MIB} MiB cannot be searched across lines.`,
        'Search for one line, with context_after for the rest.',
      );
    }
    this.flags = [
      `--regexp=${searchRegex(query.pattern, query.literal)}`,
      '--crlf',
      '--with-filename',
      // What was found must be out of ripgrep's buffer when a timeout kills it.
      '--line-buffered',
      ...(query.ignoreCase ? ['--ignore-case'] : []),
      // The log names the files that are too large.
      ...(this.spansLines ? ['--multiline', `--max-filesize=${MAX_SPANNED_MIB}M`, '--debug'] : []),
      ...(query.multiline ? ['--multiline-dotall'] : []),
      // The log names what is ignored. With a file type it would also name every other file, at a cost.
      ...(this.globs.narrows ? this.globs.includeFlags : ['--debug']),
      ...this.globs.excludeFlags,
      ...this.newCollector().flags,
    ];
  }

  async findings(): Promise<SearchFindings> {
    const { page, interrupted, diagnostics, binaryMatch } = await this.firstPage();
    const isEmpty = page.hits.length === 0;
    if (interrupted && isEmpty) {
      throw new DomainError(
        'timeout',
        `The search had found nothing when its ${Math.ceil(this.query.timeoutMs / 1000)} s ran out; there may be matches.`,
        'Narrow it with path or include_globs.',
      );
    }
    await maskKeyLines(page.hits, this.scope.project, this.masks);
    return {
      ...page,
      binaryMatch,
      cutBy: interrupted ? 'timeout' : page.cutBy,
      unreadable: diagnostics.unreadable,
      ...(isEmpty && this.globs.narrows
        ? await this.explainGlobs()
        : { ignored: diagnostics.ignored, globsMatchNoFile: false }),
    };
  }

  /**
   * A parallel search is the fastest way through a tree, but which hits it meets first is chance. So its hits are
   * sorted or, if they are many, it is stopped, and a search in path order, which also stops early, picks the page.
   */
  private async firstPage(): Promise<Pass & { page: Page }> {
    if (!this.scope.isFolder || this.query.mode === 'count') return this.collect([]);
    const lines = new UnorderedLines(this.query, this.admits);
    const parallel = await this.pass([], lines, AbortSignal.any([this.signal, lines.overdue]));
    const ordered = lines.satisfied ? await this.collect(['--sort=path']) : undefined;
    if (ordered && !ordered.interrupted) return ordered;
    const collector = this.newCollector();
    lines.replay(collector);
    return { ...(ordered ?? parallel), page: collector.page() };
  }

  private async collect(order: string[]): Promise<Pass & { page: Page }> {
    const collector = this.newCollector();
    return { ...(await this.pass(order, collector)), page: collector.page() };
  }

  private newCollector(): Collector {
    return collectorFor(this.query, this.admits, this.maxBytes);
  }

  private async pass(order: string[], sink: LineSink, signal = this.signal): Promise<Pass> {
    const parser = new LineParser((line) => sink.take(line), this.masks, this.spansLines);
    const reader = {
      write: (chunk: Buffer) => parser.write(chunk),
      get satisfied() {
        return sink.satisfied;
      },
    };
    const run = await ripgrep(this.scope, [...this.flags, ...order], reader, signal);
    const failure = run.diagnostics.failure(run.exit);
    if (!failure) return { ...run, binaryMatch: parser.sawBinaryMatch };
    // Not `--engine=auto`: that also falls back for a pattern with \n in it, and then quietly finds nothing.
    if (!run.diagnostics.needsPcre2 || this.flags.includes('--pcre2')) throw failure;
    this.flags.push('--pcre2');
    return this.pass(order, sink, signal);
  }

  private async explainGlobs(): Promise<Pick<SearchFindings, 'ignored' | 'globsMatchNoFile'>> {
    const seen = { included: false };
    const visit = (path: string): boolean => !(seen.included ||= this.globs.includes(path));
    const { diagnostics, interrupted } = await walkFiles(this.scope, this.globs.excludeFlags, visit, this.signal);
    return { ignored: diagnostics.ignored, globsMatchNoFile: !seen.included && !interrupted };
  }
}
