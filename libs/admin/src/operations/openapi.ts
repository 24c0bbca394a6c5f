import { Takes } from '@farhand/identity';
import { VERSION } from '@farhand/protocol';
import { type JsonSchema, toJsonSchema } from '@farhand/tooling';
import type { Type } from '@nestjs/common';
import { PATH_METADATA } from '@nestjs/common/constants.js';
import { targetConstructorToSchema } from 'class-validator-jsonschema';
import type { IOptions } from 'class-validator-jsonschema/build/options.js';
import { z } from 'zod';
import { OPERATION, type OperationSpec } from './operation-spec.js';

const Failure = z.object({
  success: z.literal(false),
  output: z.looseObject({ error_kind: z.string() }),
  error: z.string().describe('The cause and the next step.'),
});

const DESCRIPTION =
  "Routes under /api/admin take the bootstrap token or an admin's token with the scope admin. " +
  'Those under /api/account take any token with the scope account:manage, and act for its user.';

// The library's own would turn a bounded integer into any number.
const additionalConverters: IOptions['additionalConverters'] = {
  min: ({ constraints }) => ({ minimum: Number(constraints[0]) }),
  max: ({ constraints }) => ({ maximum: Number(constraints[0]) }),
};

export function openApiDocument(controllers: Type<object>[], serverUrl: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const controller of controllers) {
    const area = Reflect.getMetadata(PATH_METADATA, controller) as string;
    const isPublic = Reflect.getMetadata(Takes.KEY, controller) === 'anyone';
    for (const spec of operationsOf(controller)) {
      const [method = '', route = ''] = spec.route.split(' ');
      const path = (paths[`/${area}/${route.replace(/:(\w+)/g, '{$1}')}`] ??= {});
      path[method.toLowerCase()] = { ...describe(spec), ...(isPublic && { security: [] }) };
    }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Farhand administration', version: VERSION, description: DESCRIPTION },
    servers: [{ url: serverUrl }],
    security: [{ bearer: [] }],
    paths,
    components: {
      schemas: { Failure: toJsonSchema(Failure, 'full') },
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
    },
  };
}

function operationsOf({ prototype }: Type<object>): OperationSpec[] {
  return Object.values(Object.getOwnPropertyDescriptors(prototype)).flatMap(
    ({ value }) => (Reflect.getMetadata(OPERATION, value as object) as OperationSpec | undefined) ?? [],
  );
}

function describe({ action, route, summary, input, output }: OperationSpec): object {
  const fields =
    input &&
    ({ ...targetConstructorToSchema(input, { additionalConverters }), additionalProperties: false } as JsonSchema);
  const [query, body] = route.startsWith('GET') ? [fields, undefined] : [undefined, fields];
  const inPath = [...route.matchAll(/:(\w+)/g)].map(([, name]) => name);
  return {
    operationId: action,
    tags: [action.replace(/\.\w+$/, '')],
    summary,
    parameters: [
      ...inPath.map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } })),
      ...Object.entries(query?.properties ?? {}).map(([name, schema]) => ({ name, in: 'query', schema })),
    ],
    requestBody: body && { required: Boolean(body.required), content: json(body) },
    responses: {
      [output ? 200 : 204]: { description: 'Done.', content: output && contentOf(output) },
      default: { description: 'Refused or failed.', content: json({ $ref: '#/components/schemas/Failure' }) },
    },
  };
}

function contentOf(output: z.ZodType | string[]): object {
  return Array.isArray(output)
    ? Object.fromEntries(output.map((type) => [type, {}]))
    : json(toJsonSchema(output, 'full'));
}

function json(schema: JsonSchema): object {
  return { 'application/json': { schema } };
}
