import {
  DomainError,
  type FollowUp,
  type OutputOf,
  continuation,
  fairShare,
  jsonBytes,
  recovery,
  searchNames,
  searchTexts,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { GLOB_ADVICE, type QueryOutput, asText, fitFindings, present } from './query-output.js';
import { type Query, asGlobQuery, toFileQuery, toTextQuery } from './query.js';

/** Allowed for what surrounds each query's output. */
const FRAME_BYTES = 200;

type Outcome = OutputOf<typeof searchTexts>[number] & { query: Query };

interface Searched {
  /** In the order of the queries. */
  results: (QueryOutput | DomainError)[];
  /** The same, for the text profile. */
  texts: Record<string, unknown>[];
  suggestedCall?: FollowUp;
}

@Injectable()
export class Searcher {
  constructor(private readonly hub: RunnerHub) {}

  async search(queries: Query[], call: ProjectCall, maxBytes = call.maxResultBytes): Promise<Searched> {
    const outcomes = await this.ask(queries, call, maxBytes);
    const share = fairShare(
      outcomes.map((outcome) =>
        jsonBytes('error' in outcome ? outcome.error : present(outcome.query, outcome.findings)),
      ),
      maxBytes - jsonBytes(queries) - FRAME_BYTES * queries.length,
    );

    const unfinished: Query[] = [];
    const retries: Query[] = [];
    const texts: Searched['texts'] = [];
    const results = outcomes.map((outcome) => {
      const { query } = outcome;
      const byName = asGlobQuery(query);
      if ('error' in outcome) {
        const meantGlob = byName !== undefined && outcome.error.kind === 'invalid_pattern';
        if (meantGlob) retries.push(byName);
        const error = DomainError.fromWire(meantGlob ? { ...outcome.error, next: GLOB_ADVICE } : outcome.error);
        texts.push({ reason_code: error.kind, error: error.explanation });
        return error;
      }
      const { findings } = outcome;
      const output = fitFindings(query, findings, share);
      const retry = byName ?? (findings.ignored.count > 0 ? { ...query, include_ignored: true } : undefined);
      if (output.next_offset !== undefined) unfinished.push({ ...query, offset: output.next_offset });
      if (findings.hits.length === 0 && retry) retries.push(retry);
      texts.push(asText(output, findings));
      return output;
    });

    const tool = 'search_project_texts';
    if (unfinished.length > 0)
      return { results, texts, suggestedCall: continuation(tool, { ...call.selector, queries: unfinished }) };
    if (retries.length > 0)
      return { results, texts, suggestedCall: recovery(tool, { ...call.selector, queries: retries }) };
    return { results, texts };
  }

  /** A query with no pattern goes by names, which is an operation of its own. */
  private async ask(queries: Query[], call: ProjectCall, maxBytes: number): Promise<Outcome[]> {
    const { project, signal } = call;
    const byName = queries.filter(({ pattern }) => pattern === undefined);
    if (byName.some(({ include_globs, path }) => !include_globs?.length && !path)) {
      throw new DomainError(
        'invalid_arguments',
        'A query has nothing to look for.',
        'Give a pattern to search text, or only include_globs to find files by name.',
      );
    }
    const ofNames = byName.map((query) => toFileQuery(query, call));
    const ofText = queries.flatMap((query) =>
      query.pattern === undefined ? [] : [toTextQuery(query, query.pattern, call)],
    );
    const [names, texts]: OutputOf<typeof searchTexts>[] = await Promise.all([
      ofNames.length > 0 ? this.hub.call(project, searchNames, { queries: ofNames }, signal) : [],
      ofText.length > 0 ? this.hub.call(project, searchTexts, { queries: ofText, maxBytes }, signal) : [],
    ]);
    return queries.flatMap((query) => {
      const answer = (query.pattern === undefined ? names : texts)?.shift();
      return answer ? [{ query, ...answer }] : [];
    });
  }
}
