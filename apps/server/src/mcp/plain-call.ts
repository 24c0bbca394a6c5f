import {
  type CallToolResult,
  type Implementation,
  SERVER_INFO_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
  classifyInboundRequest,
  isJsonContentType,
} from '@modelcontextprotocol/server';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';

const STATELESS_REVISION = '2026-07-28';

const Body = z.strictObject({
  jsonrpc: z.literal('2.0'),
  id: z.union([z.string(), z.int()]),
  method: z.literal('tools/call'),
  params: z.strictObject({
    name: z.string().regex(/^\w+$/),
    arguments: z.record(z.string(), z.unknown()).default({}),
    _meta: z.unknown().optional(),
  }),
});

interface PlainCall {
  id: string | number;
  name: string;
  args: Record<string, unknown>;
  isStateless: boolean;
}

/**
 * A request that is one faultless tool call and nothing more. The SDK builds a server, a transport and web streams for
 * each request, which takes longer than a read does, so these are answered without it. It still answers all others,
 * and so gives every protocol error.
 */
export function plainCallOf({ method, headers, body }: FastifyRequest): PlainCall | undefined {
  if (method !== 'POST' || !isJsonContentType(headers['content-type'])) return undefined;
  if (!['application/json', 'text/event-stream'].every((type) => headers.accept?.includes(type))) return undefined;
  const { data } = Body.safeParse(body);
  if (!data) return undefined;

  const { name, arguments: args, _meta } = data.params;
  const revision = headers['mcp-protocol-version']?.toString();
  const kind =
    _meta === undefined
      ? 'legacy'
      : classifyInboundRequest({ httpMethod: method, protocolVersionHeader: revision, body }).kind;
  const isStateless = kind === 'modern';
  const headersAgree = isStateless
    ? revision === STATELESS_REVISION && headers['mcp-method'] === data.method && headers['mcp-name'] === name
    : kind === 'legacy' && (revision === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(revision));
  return headersAgree ? { id: data.id, name, args, isStateless } : undefined;
}

/** Byte for byte what the SDK would send. */
export function answerTo({ id, isStateless }: PlainCall, result: CallToolResult, server: Implementation): string {
  const complete = isStateless
    ? { ...result, resultType: 'complete', _meta: { ...result._meta, [SERVER_INFO_META_KEY]: server } }
    : result;
  return JSON.stringify({ result: complete, jsonrpc: '2.0', id });
}
