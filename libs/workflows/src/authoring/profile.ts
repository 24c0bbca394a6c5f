import { DomainError, linesOf } from '@farhand/protocol';
import { createReadStream, existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';

const FIELDS = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens', 'output_tokens'] as const;
const MILESTONE = /(?:^|__)(discover|start_session|dispatch_child|get_workflow|next_activity|get_activity)$/;

const Block = z.object({
  id: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
});
const AssistantRecord = z.object({
  requestId: z.string().nullish(),
  timestamp: z.string().default(''),
  isSidechain: z.boolean().default(false),
  agentId: z.string().nullish(),
  message: z.object({
    id: z.string().optional(),
    usage: z.record(z.string(), z.unknown()),
    content: z.array(Block).catch([]),
  }),
});

type Usage = Record<(typeof FIELDS)[number] | 'responses' | 'total_tokens', number>;

interface Response {
  at: string;
  /** Absent for the orchestrator. */
  worker?: string;
  tokens: Map<string, number>;
  /** By the id of the tool call. */
  milestones: Map<string, string>;
}

interface Profile {
  total: Usage;
  orchestrator: Usage;
  workers: Usage;
  by_worker: Record<string, Usage>;
  /** What had been spent when each step of the start, and then each activity, was called for. */
  timeline: { at: string; event: string; orchestrator_tokens: number; worker_tokens: number }[];
  unreadable_lines: number;
}

/** Claude Code writes a record for each block of a response, and repeats the usage so far in all of them. */
export async function profileTranscript(transcript: string): Promise<Profile> {
  const workersDir = join(transcript.replace(/\.jsonl$/, ''), 'subagents');
  const ofWorkers = existsSync(workersDir) ? readdirSync(workersDir, { recursive: true, encoding: 'utf8' }) : [];
  const responses = new Map<string, Response>();
  let unreadable_lines = 0;
  for (const file of [
    transcript,
    ...ofWorkers
      .filter((name) => name.endsWith('.jsonl'))
      .sort()
      .map((name) => join(workersDir, name)),
  ]) {
    for await (const line of linesOf(createReadStream(file))) {
      try {
        const record = AssistantRecord.safeParse(JSON.parse(line.trim() || '{}')).data;
        if (record) merge(responses, record, file === transcript ? undefined : basename(file, '.jsonl'));
      } catch {
        unreadable_lines++;
      }
    }
  }
  if (responses.size === 0)
    throw new DomainError(
      'invalid_arguments',
      `${transcript} holds no response with token usage.`,
      "Give a Claude Code session's .jsonl file.",
    );

  const all = [...responses.values()].sort((a, b) => a.at.localeCompare(b.at));
  const workers = new Set(all.flatMap(({ worker }) => worker ?? []));
  return {
    total: sum(all),
    orchestrator: sum(all.filter(({ worker }) => worker === undefined)),
    workers: sum(all.filter(({ worker }) => worker !== undefined)),
    by_worker: Object.fromEntries([...workers].map((name) => [name, sum(all.filter(({ worker }) => worker === name))])),
    timeline: timelineOf(all),
    unreadable_lines,
  };
}

function merge(responses: Map<string, Response>, record: z.infer<typeof AssistantRecord>, workerFile?: string): void {
  const { requestId, timestamp, isSidechain, agentId, message } = record;
  const key = requestId ?? message.id ?? `unnamed ${responses.size}`;
  const worker = isSidechain || workerFile ? (agentId ?? workerFile ?? 'sidechain') : undefined;
  const response: Response = responses.get(key) ?? { at: timestamp, worker, tokens: new Map(), milestones: new Map() };
  responses.set(key, response);
  for (const field of FIELDS)
    response.tokens.set(field, Math.max(response.tokens.get(field) ?? 0, Number(message.usage[field]) || 0));
  for (const { id, name = '', input } of message.content) {
    const tool = MILESTONE.exec(name)?.[1];
    const subject = input?.activity_id ?? input?.workflow_id;
    if (tool) response.milestones.set(id ?? tool, typeof subject === 'string' ? `${tool} ${subject}` : tool);
  }
}

function sum(responses: Response[]): Usage {
  const totals = FIELDS.map(
    (field) => [field, responses.reduce((total, { tokens }) => total + (tokens.get(field) ?? 0), 0)] as const,
  );
  const total_tokens = totals.reduce((total, [, count]) => total + count, 0);
  return { responses: responses.length, ...Object.fromEntries(totals), total_tokens } as Usage;
}

function timelineOf(responses: Response[]): Profile['timeline'] {
  const spent = { orchestrator_tokens: 0, worker_tokens: 0 };
  return responses.flatMap((response) => {
    spent[response.worker === undefined ? 'orchestrator_tokens' : 'worker_tokens'] += sum([response]).total_tokens;
    return [...response.milestones.values()].map((event) => ({ at: response.at, event, ...spent }));
  });
}
