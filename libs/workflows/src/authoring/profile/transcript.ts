import { DomainError, errorMessage, linesOf } from '@farhand/protocol';
import { createReadStream } from 'node:fs';
import { z } from 'zod';

const count = z.number().catch(0);
const text = z.string().optional().catch(undefined);

const Tokens = z.object({
  input_tokens: count,
  cache_creation_input_tokens: count,
  cache_read_input_tokens: count,
  output_tokens: count,
});
export type Tokens = z.infer<typeof Tokens>;
export const TOKEN_FIELDS = Tokens.keyof().options;

/** Of a result, only the length is kept, since a transcript can be far larger than what is asked of it. */
const Length = z
  .union([
    z.string().transform(({ length }) => length),
    z.array(z.object({ text })).transform((parts) => parts.reduce((sum, part) => sum + (part.text?.length ?? 0), 0)),
  ])
  .catch(0);

/** A tool call has a name, and a result has the id of its call. */
const Block = z.object({
  id: text,
  name: text,
  input: z.object({ session_index: text, activity_id: text, workflow_id: text }).catch({}),
  tool_use_id: text,
  content: Length,
});

const Line = z.object({
  requestId: text,
  timestamp: text,
  isSidechain: z.boolean().catch(false),
  agentId: text,
  message: z
    .object({ id: text, usage: Tokens.optional().catch(undefined), content: z.array(Block).catch([]) })
    .catch({ content: [] }),
});
export type TranscriptRecord = z.infer<typeof Line>;

export async function readTranscript(file: string): Promise<{ records: TranscriptRecord[]; unreadable: number }> {
  const records: TranscriptRecord[] = [];
  let unreadable = 0;
  try {
    for await (const line of linesOf(createReadStream(file))) {
      try {
        if (line.trim()) records.push(Line.parse(JSON.parse(line.trim())));
      } catch {
        unreadable++;
      }
    }
  } catch (error) {
    throw new DomainError('not_found', `Cannot read ${file} (${errorMessage(error)}).`, 'Check the path.');
  }
  return { records, unreadable };
}

export interface Call extends Pick<z.infer<typeof Block>, 'id' | 'input'> {
  at?: string;
  /** Without the prefix that names its MCP server. */
  tool: string;
}

export function callsIn(records: TranscriptRecord[]): Call[] {
  const calls = records.flatMap(({ timestamp: at, message }) =>
    message.content.flatMap(({ id, name, input }) => (name ? { at, id, input, tool: name.replace(/^.*__/, '') } : [])),
  );
  return [...new Map(calls.map((call) => [call.id ?? call, call])).values()];
}
