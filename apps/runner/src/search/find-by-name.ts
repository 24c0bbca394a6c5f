import { DomainError, type FileQuery, type SearchFindings } from '@farhand/protocol';
import { Globs } from './globs.js';
import { FirstFew, comparePaths } from './path-order.js';
import { walkFiles } from './ripgrep.js';
import type { SearchScope } from './search-scope.js';

/** A page of the files that fit a query's globs, among those that a search would walk. It opens none of them. */
export async function findByName(query: FileQuery, scope: SearchScope, signal: AbortSignal): Promise<SearchFindings> {
  const globs = new Globs(query.includeGlobs, query.excludeGlobs, query.ignoreCase);
  const pageEnd = query.offset + query.limit;
  const files = new FirstFew(pageEnd, comparePaths);
  const visit = (path: string): void => {
    if (globs.includes(path)) files.add(path);
  };
  const flags = [...globs.includeFlags, ...globs.excludeFlags];
  const { diagnostics, interrupted } = await walkFiles(scope, flags, visit, signal);
  const paths = files.items().slice(query.offset);
  if (interrupted && paths.length === 0) {
    throw new DomainError(
      'timeout',
      `No file had been found when the ${Math.ceil(query.timeoutMs / 1000)} s ran out; there may be some.`,
      'Narrow the search with path.',
    );
  }
  const hasMore = files.seen > pageEnd;
  return {
    hits: paths.map((path) => ({ path })),
    cutBy: interrupted ? 'timeout' : hasMore ? 'limit' : undefined,
    totals: interrupted ? undefined : { files: files.seen, lines: 0 },
    ignored: globs.narrows && files.seen > 0 ? { count: 0, examples: [] } : diagnostics.ignored,
    unreadable: diagnostics.unreadable,
    binaryMatch: false,
    globsMatchNoFile: globs.narrows && files.seen === 0,
  };
}
