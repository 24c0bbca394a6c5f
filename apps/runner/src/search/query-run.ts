import { DomainError, type SearchFindings, type SearchQuery } from '@farhand/protocol';
import { type Page, collectorFor } from './collectors.js';
import { Globs } from './globs.js';
import { searchRegex } from './pattern.js';
import { type RipgrepRun, ripgrep, walkFiles } from './ripgrep.js';
import type { SearchScope } from './search-scope.js';

type Pass = RipgrepRun & { page: Page; stoppedEarly: boolean };

/** One query, from its first ripgrep to its findings. */
export class QueryRun {
  private readonly globs: Globs;
  private readonly flags: string[];

  constructor(
    private readonly query: SearchQuery,
    private readonly scope: SearchScope,
    private readonly maxBytes: number,
    private readonly signal: AbortSignal,
  ) {
    this.globs = new Globs(query.includeGlobs, query.excludeGlobs);
    this.flags = [
      `--regexp=${searchRegex(query.pattern, query.literal)}`,
      '--crlf',
      '--with-filename',
      // What was found must be out of ripgrep's buffer when a timeout kills it.
      '--line-buffered',
      ...(query.ignoreCase ? ['--ignore-case'] : []),
      // The log names what is ignored. With a file type it would also name every other file, at a cost.
      ...(this.globs.narrows ? this.globs.includeFlags : ['--debug']),
      ...this.globs.excludeFlags,
    ];
  }

  async findings(): Promise<SearchFindings> {
    const { page, interrupted, diagnostics } = await this.steadyPass();
    const isEmpty = page.hits.length === 0;
    if (interrupted && isEmpty) {
      throw new DomainError(
        'timeout',
        `The search had found nothing when its ${Math.ceil(this.query.timeoutMs / 1000)} s ran out; there may be matches.`,
        'Narrow it with path or include_globs.',
      );
    }
    return {
      ...page,
      cutBy: interrupted ? 'timeout' : page.cutBy,
      unreadable: diagnostics.unreadable,
      ...(isEmpty && this.globs.narrows
        ? await this.explainGlobs()
        : { ignored: diagnostics.ignored, globsMatchNoFile: false }),
    };
  }

  /**
   * A parallel search is the fastest way through a tree, but which hits it meets first is chance. So when it finds
   * more than a page, it is stopped, and a search in path order, which also stops early, picks the page.
   */
  private async steadyPass(): Promise<Pass> {
    const { offset, mode } = this.query;
    if (!this.scope.isFolder || (offset > 0 && mode !== 'count')) return this.pass(['--sort=path']);
    const parallel = await this.pass([]);
    if (!parallel.stoppedEarly) return parallel;
    const ordered = await this.pass(['--sort=path']);
    return ordered.interrupted ? { ...parallel, interrupted: true } : ordered;
  }

  private async pass(order: string[]): Promise<Pass> {
    const admits = (path: string): boolean => this.globs.includes(path) && !this.scope.project.secrets.hides(path);
    const collector = collectorFor(this.query, admits, this.maxBytes);
    const run = await ripgrep(this.scope, [...this.flags, ...collector.flags, ...order], collector, this.signal);
    const failure = run.diagnostics.failure(run.exit);
    if (!failure) return { ...run, page: collector.page(), stoppedEarly: collector.satisfied };
    // Not `--engine=auto`: that also falls back for a pattern with \n in it, and then quietly finds nothing.
    if (!run.diagnostics.needsPcre2 || this.flags.includes('--pcre2')) throw failure;
    this.flags.push('--pcre2');
    return this.pass(order);
  }

  private async explainGlobs(): Promise<Pick<SearchFindings, 'ignored' | 'globsMatchNoFile'>> {
    let included = 0;
    const count = (path: string): void => {
      if (this.globs.includes(path)) included++;
    };
    const { diagnostics, interrupted } = await walkFiles(this.scope, this.globs.excludeFlags, count, this.signal);
    return { ignored: diagnostics.ignored, globsMatchNoFile: included === 0 && !interrupted };
  }
}
