import {
  DomainError,
  type FollowUp,
  continuation,
  fairShare,
  jsonBytes,
  recovery,
  searchTexts,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { type QueryOutput, fitFindings, present } from './query-output.js';
import { type Query, toRunnerQuery } from './query.js';

/** Allowed for what surrounds each query's output. */
const FRAME_BYTES = 200;

interface Searched {
  /** In the order of the queries. */
  results: (QueryOutput | DomainError)[];
  suggestedCall?: FollowUp;
}

@Injectable()
export class Searcher {
  constructor(private readonly hub: RunnerHub) {}

  async search(queries: Query[], call: ProjectCall, maxBytes = call.maxResultBytes): Promise<Searched> {
    const input = { queries: queries.map((query) => toRunnerQuery(query, call)), maxBytes };
    const answers = await this.hub.call(call.project, searchTexts, input, call.signal);
    const outcomes = queries.flatMap((query, index) => (answers[index] ? [{ query, ...answers[index] }] : []));
    const share = fairShare(
      outcomes.map((outcome) =>
        jsonBytes('error' in outcome ? outcome.error : present(outcome.query, outcome.findings)),
      ),
      maxBytes - jsonBytes(queries) - FRAME_BYTES * queries.length,
    );

    const unfinished: Query[] = [];
    const widened: Query[] = [];
    const results = outcomes.map((outcome) => {
      if ('error' in outcome) return DomainError.fromWire(outcome.error);
      const { query, findings } = outcome;
      const output = fitFindings(query, findings, share);
      if (output.next_offset !== undefined) unfinished.push({ ...query, offset: output.next_offset });
      if (findings.hits.length === 0 && findings.ignored.count > 0) widened.push({ ...query, include_ignored: true });
      return output;
    });

    const tool = 'search_project_texts';
    if (unfinished.length > 0) {
      return { results, suggestedCall: continuation(tool, { ...call.selector, queries: unfinished }) };
    }
    if (widened.length > 0) return { results, suggestedCall: recovery(tool, { ...call.selector, queries: widened }) };
    return { results };
  }
}
