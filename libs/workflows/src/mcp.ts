import { VERSION } from '@farhand/protocol';
import {
  type Principal,
  type Reply,
  type ToolRegistry,
  type ToolResult,
  listEntry,
  renderText,
  toolsFor,
} from '@farhand/tooling';
import { type CallToolResult, type ListToolsResult, ResourceNotFoundError, Server } from '@modelcontextprotocol/server';
import { SCHEMA_NAMES, jsonSchemaOf } from './format/json-schemas.js';

const SCHEMAS = 'workflow-server://schemas';
const mimeType = 'application/json';

const RESOURCES = new Map<string, () => object>([
  [SCHEMAS, () => Object.fromEntries(SCHEMA_NAMES.map((name) => [name, jsonSchemaOf(name)]))],
  ...SCHEMA_NAMES.map((name) => [`${SCHEMAS}/${name}`, () => jsonSchemaOf(name)] as const),
]);

/** workflow-server's MCP surface, for HTTP and for stdio. */
export function workflowServer(
  registry: ToolRegistry,
  principal: Principal,
  call: (name: string, args: Record<string, unknown>) => Promise<CallToolResult>,
): Server {
  const server = new Server(
    { name: 'farhand-workflows', version: VERSION },
    { capabilities: { tools: {}, resources: {} }, instructions: 'Runs workflows, step by step. Call discover first.' },
  );
  server.setRequestHandler('tools/list', () => ({
    tools: toolsFor(registry.all('workflows'), 'all', principal).map((tool) =>
      listEntry(tool),
    ) as ListToolsResult['tools'],
  }));
  server.setRequestHandler('tools/call', ({ params }) => call(params.name, params.arguments ?? {}));
  server.setRequestHandler('resources/list', () => ({
    resources: [...RESOURCES.keys()].map((uri) => ({ uri, name: uri.slice(uri.lastIndexOf('/') + 1), mimeType })),
  }));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
  server.setRequestHandler('resources/read', ({ params: { uri } }) => {
    const schema = RESOURCES.get(uri);
    if (!schema) throw new ResourceNotFoundError(uri);
    return { contents: [{ uri, mimeType, text: JSON.stringify(schema()) }] };
  });
  return server;
}

/** In workflow-server's form, which its definitions describe: JSON, or a document, with some fields repeated in `_meta`. */
export function toWorkflowResult({ result }: Reply): CallToolResult {
  const content = textsOf(result).map((text) => ({ type: 'text' as const, text }));
  if (!result.success) return { content, isError: true };
  const { validation, trace_token, batch, fan, barrier, exit_destinations, fan_instance } = result.output;
  const _meta = { validation, trace_token, batch, fan, barrier, exit_destinations, fan_instance };
  return { content, ...(Object.values(_meta).some((field) => field !== undefined) && { _meta }) };
}

/** What a model reads. */
export function textsOf(result: ToolResult): string[] {
  if (!result.success) return [renderText(result)];
  // A delivery's text has these already.
  const { text, batch, exit_destinations, fan_instance, ...rest } = result.output;
  const json = JSON.stringify(rest);
  return typeof text === 'string' ? [text, ...(json === '{}' ? [] : [json])] : [json];
}
