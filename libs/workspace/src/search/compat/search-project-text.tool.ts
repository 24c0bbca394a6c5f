import { DomainError, FollowUp } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { QueryOutput } from '../query-output.js';
import { Query, subjectOf } from '../query.js';
import { Searcher } from '../searcher.js';

const spec = defineTool({
  name: 'search_project_text',
  description: 'One query of search_project_texts, with flat arguments.',
  category: 'files',
  listing: 'hidden',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: Query,
  output: QueryOutput.extend({ suggested_call: FollowUp.optional() }),
  subject: subjectOf,
});

@Tool(spec)
export class SearchProjectText {
  constructor(private readonly searcher: Searcher) {}

  async run(query: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { results, texts, suggestedCall } = await this.searcher.search([query], call);
    const [result] = results;
    if (result instanceof DomainError) throw result;
    call.report({ inText: { ...texts[0], context: undefined } });
    return { ...result, suggested_call: suggestedCall };
  }
}
