import { TOKEN_FIELDS, type Tokens, type TranscriptRecord } from './transcript.js';

export interface Response {
  records: TranscriptRecord[];
  tokens: Tokens;
}

/** The four counts, as workflow-server names them. */
export type Counts = Record<'inputTokens' | 'cacheCreationTokens' | 'cacheReadTokens' | 'outputTokens', number>;

export interface Usage extends Tokens {
  responses: number;
  records: number;
  total_tokens: number;
  /** What adding up the records would give, for comparing with figures that were made that way. */
  recordSummed: Counts & { cacheCreationRatio: number | null };
}

/** Claude Code writes a record for each block of a response, and repeats the usage so far in all of them. */
export function responsesIn(records: TranscriptRecord[]): Response[] {
  const responses = new Map<unknown, Response>();
  for (const record of records) {
    const { usage, id } = record.message;
    if (!usage) continue;
    const key = record.requestId ?? id ?? record;
    const response = responses.get(key) ?? { records: [], tokens: { ...usage } };
    responses.set(key, response);
    response.records.push(record);
    for (const field of TOKEN_FIELDS) response.tokens[field] = Math.max(response.tokens[field], usage[field]);
  }
  return [...responses.values()];
}

export function usageOf(records: TranscriptRecord[]): Usage {
  const responses = responsesIn(records);
  const perRecord = records.flatMap(({ message }) => message.usage ?? []);
  const tokens = sum(responses.map((response) => response.tokens));
  const summed = countsOf(sum(perRecord));
  const ratio = summed.cacheCreationTokens / tokens.cache_creation_input_tokens;
  return {
    ...{ responses: responses.length, records: perRecord.length, ...tokens, total_tokens: totalOf(tokens) },
    recordSummed: { ...summed, cacheCreationRatio: Number.isFinite(ratio) ? Math.round(ratio * 1000) / 1000 : null },
  };
}

export function totalOf(tokens: Tokens): number {
  return TOKEN_FIELDS.reduce((total, field) => total + tokens[field], 0);
}

export function countsOf(tokens: Tokens): Counts {
  return {
    inputTokens: tokens.input_tokens,
    cacheCreationTokens: tokens.cache_creation_input_tokens,
    cacheReadTokens: tokens.cache_read_input_tokens,
    outputTokens: tokens.output_tokens,
  };
}

function sum(all: Tokens[]): Tokens {
  const totals = TOKEN_FIELDS.map((field) => [field, all.reduce((total, tokens) => total + tokens[field], 0)]);
  return Object.fromEntries(totals) as Tokens;
}
