import { APP_MEDIA_TYPE } from '@farhand/mcp-apps';
import type { Caller } from '@farhand/tooling';
import { CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY } from '@modelcontextprotocol/server';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';

/** VS Code turns a longer result into a file, which its model must then read. */
const SMALL_RESULT_BYTES = 7000;
const CUTS_RESULTS = /^(Visual Studio Code|Code - OSS)/;

const WithApps = z.object({
  extensions: z.object({
    'io.modelcontextprotocol/ui': z.object({
      mimeTypes: z
        .array(z.string())
        .refine((types) => types.includes(APP_MEDIA_TYPE))
        .optional(),
    }),
  }),
});

interface Body {
  params?: { capabilities?: unknown; clientInfo?: unknown; _meta?: Record<string, unknown> };
}

/** A 2025 client describes itself only once, and then repeats whatever session id it was given. So the id holds what it said. */
export function sessionIdFor({ body }: FastifyRequest): string | undefined {
  const { capabilities, clientInfo } = (body as Body | undefined)?.params ?? {};
  return (
    [declaresApps(capabilities) && 'apps', cutsResults(clientInfo) && 'small'].filter(Boolean).join('.') || undefined
  );
}

export function traitsOf({ body, headers, query }: FastifyRequest): Pick<Caller, 'hasApps' | 'maxResultBytes'> {
  const meta = (body as Body | undefined)?.params?._meta;
  const said = headers['mcp-session-id']?.toString().split('.') ?? [];
  const isSmall = said.includes('small') || cutsResults(meta?.[CLIENT_INFO_META_KEY]);
  return {
    hasApps:
      said.includes('apps') ||
      (query as Record<string, unknown>).apps === 'on' ||
      declaresApps(meta?.[CLIENT_CAPABILITIES_META_KEY]),
    maxResultBytes: isSmall ? SMALL_RESULT_BYTES : undefined,
  };
}

function cutsResults(clientInfo: unknown): boolean {
  const name = (clientInfo as { name?: unknown } | null | undefined)?.name;
  return typeof name === 'string' && CUTS_RESULTS.test(name);
}

function declaresApps(capabilities: unknown): boolean {
  return (
    (capabilities as { extensions?: unknown } | null | undefined)?.extensions !== undefined &&
    WithApps.safeParse(capabilities).success
  );
}
