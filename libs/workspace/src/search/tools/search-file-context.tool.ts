import { DomainError, FollowUp, MAX_READ_LINES, jsonBytes } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { FilesRead, ReadFiles } from '../../files/tools/read-files.tool.js';
import { rangesAround, takeInTurn } from '../match-ranges.js';
import { QueryItem, QueryOutput, asItem } from '../query-output.js';
import { Query, subjectOf } from '../query.js';
import { Searcher } from '../searcher.js';

const MAX_READS = 8;
/** The matches only point at the text, so they get a small part of the result. */
const SEARCH_SHARE = 1 / 3;

const TextQuery = Query.required({ pattern: true });

const spec = defineTool({
  name: 'search_file_context',
  aliases: ['search_and_read'],
  description:
    'Search as search_project_texts does, and read the lines around the first matches, each file with a read_revision for edits. Give query or queries.',
  category: 'files',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z
    .strictObject({
      query: TextQuery.optional(),
      queries: z.array(TextQuery).min(1).max(8).optional(),
      read_before: clamped(0, 100).default(40),
      read_after: clamped(0, 100).default(40),
      max_reads: clamped(1, MAX_READS).default(MAX_READS).describe('Matches to read around, shared among the queries'),
      with_line_numbers: z.boolean().optional(),
    })
    .refine(({ query, queries }) => !query !== !queries, { path: ['query'], error: 'give either query or queries' }),
  output: z.object({
    /** One query's own output, or `items` for several. */
    search: QueryOutput.extend({ items: z.array(QueryItem).optional(), suggested_call: FollowUp.optional() }),
    reads: FilesRead,
    read_request_count: z.int(),
    coalesced_read_count: z.int(),
  }),
  subject: ({ query, queries = [] }) => (query ? [query] : queries).map(subjectOf).join(', '),
});

@Tool(spec)
export class SearchFileContext {
  constructor(
    private readonly searcher: Searcher,
    private readonly reader: ReadFiles,
  ) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { query, queries = [], max_reads, with_line_numbers } = input;
    const forMatches = (query ? [query] : queries).map(
      ({ result_mode, context_before, context_after, limit = max_reads, ...rest }) => ({
        ...rest,
        limit: Math.min(limit, max_reads),
      }),
    );
    const searchBytes = Math.floor(call.maxResultBytes * SEARCH_SHARE);
    const { results, suggestedCall } = await this.searcher.search(forMatches, call, searchBytes);
    const [first] = results;
    if (first instanceof DomainError && results.every((result) => result instanceof DomainError)) throw first;
    const items = results.map(asItem);
    const search = { ...(items.length === 1 ? items[0]?.output : { items }), suggested_call: suggestedCall };

    const found = items.map(({ output }) => output?.matches ?? []);
    const matches = takeInTurn(found, max_reads);
    // A search counts the lines of a notebook's JSON, and not those of its cells.
    const ranges = rangesAround(matches, input.read_before, input.read_after).map(({ limit, ...range }) => ({
      ...range,
      limit: Math.min(limit, MAX_READ_LINES),
      raw: true,
    }));
    const max_result_bytes = Math.max(call.maxResultBytes - jsonBytes(search), searchBytes);
    const reads =
      ranges.length > 0
        ? await this.reader.run({ items: ranges, with_line_numbers, max_result_bytes }, call)
        : { items: [] };
    return { search, reads, read_request_count: matches.length, coalesced_read_count: ranges.length };
  }
}
