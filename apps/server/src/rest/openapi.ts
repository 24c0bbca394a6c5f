import { VERSION } from '@farhand/protocol';
import { type JsonSchema, type RegisteredTool, toJsonSchema } from '@farhand/tooling';
import { CallBody } from './tools.controller.js';

const ENVELOPE: JsonSchema = {
  type: 'object',
  required: ['success', 'output'],
  properties: {
    success: { type: 'boolean' },
    output: { type: 'object', properties: { error_kind: { type: 'string' } }, additionalProperties: true },
    error: { type: 'string', description: 'On failure: the cause and the next step.' },
  },
};

/** One operation for each tool of the default list, which keeps it under the 30 that a GPT Action may have. */
export function openApiDocument(tools: readonly RegisteredTool[], serverUrl: string): object {
  const paths = tools
    .filter(({ spec }) => spec.listing === 'default')
    .map((tool) => {
      const { name, description, effect } = tool.spec;
      const generic = name === 'call_runtime_tool';
      const schema = generic ? toJsonSchema(CallBody, 'brief') : tool.inputSchema('brief');
      const post = {
        operationId: name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase()),
        description,
        'x-openai-isConsequential': effect !== 'read' && effect !== 'record',
        requestBody: { required: true, content: { 'application/json': { schema } } },
        responses: {
          200: {
            description: 'The result.',
            content: { 'application/json': { schema: { $ref: '#/components/schemas/Result' } } },
          },
          401: { description: 'The token is missing or unknown.' },
          403: { description: 'The token may not do this.' },
        },
      };
      return [generic ? '/api/tools/call' : `/api/actions/${name}`, { post }] as const;
    });
  return {
    openapi: '3.1.0',
    info: {
      title: 'Farhand',
      version: VERSION,
      description: 'Work in private repositories. Call workOnProject first.',
    },
    servers: [{ url: serverUrl }],
    security: [{ bearer: [] }],
    paths: Object.fromEntries(paths),
    components: { schemas: { Result: ENVELOPE }, securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } } },
  };
}
