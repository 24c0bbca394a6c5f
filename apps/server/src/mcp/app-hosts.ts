import { APP_MEDIA_TYPE } from '@farhand/mcp-apps';
import { CLIENT_CAPABILITIES_META_KEY } from '@modelcontextprotocol/server';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';

/** A 2025 client names its capabilities only once, and then repeats whatever session id it was given. */
export const APPS_SESSION_ID = 'apps';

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
  params?: { capabilities?: unknown; _meta?: Record<string, unknown> };
}

/** Whether a handshake says that the host shows MCP Apps. */
export function greetsWithApps({ body }: FastifyRequest): boolean {
  return declaresApps((body as Body | undefined)?.params?.capabilities);
}

export function showsApps({ body, headers, query }: FastifyRequest): boolean {
  const declared = (body as Body | undefined)?.params?._meta?.[CLIENT_CAPABILITIES_META_KEY];
  return (
    headers['mcp-session-id'] === APPS_SESSION_ID ||
    (query as Record<string, unknown>).apps === 'on' ||
    declaresApps(declared)
  );
}

function declaresApps(capabilities: unknown): boolean {
  return (
    (capabilities as { extensions?: unknown } | null | undefined)?.extensions !== undefined &&
    WithApps.safeParse(capabilities).success
  );
}
