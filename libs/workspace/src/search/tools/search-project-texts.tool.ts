import { FollowUp } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { QueryItem, asItem } from '../query-output.js';
import { Query, subjectOf } from '../query.js';
import { Searcher } from '../searcher.js';

const spec = defineTool({
  name: 'search_project_texts',
  description:
    'Search file contents (ripgrep regex; \\n spans lines), up to 8 queries at once. With no pattern, finds files by include_globs. Skips gitignored, binary and secret files.',
  category: 'files',
  listing: 'default',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    queries: z.array(Query).min(1).max(8),
    max_result_bytes: rare(clamped(1024, 524_288).optional()),
  }),
  output: z.object({
    items: z.array(QueryItem),
    suggested_call: FollowUp.optional(),
  }),
  subject: ({ queries }) => queries.map(subjectOf).join(', '),
});

@Tool(spec)
export class SearchProjectTexts {
  constructor(private readonly searcher: Searcher) {}

  async run({ queries, max_result_bytes }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { results, texts, suggestedCall } = await this.searcher.search(queries, call, max_result_bytes);
    const numbered = Object.fromEntries(texts.map((text, index) => [`query_${index}`, text]));
    call.report({ inText: { ...(texts.length === 1 ? texts[0] : numbered), items: undefined } });
    return { items: results.map(asItem), suggested_call: suggestedCall };
  }
}
