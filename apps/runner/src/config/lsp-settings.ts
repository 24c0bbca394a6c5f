import { z } from 'zod';

const BUILT_IN_LANGUAGES = ['typescript', 'python', 'rust', 'go'];

const Table = z.record(z.string(), z.unknown());

const ServerSettings = z.strictObject({
  enabled: z.boolean().default(true),
  command: z
    .tuple([z.string().regex(/^(~?\/.+|[^/]+)$/, 'give a name on the PATH, or start with "/" or "~/"')], z.string())
    .optional(),
  extensions: z
    .array(z.string().regex(/^\.[\w+-]+$/, 'write it as ".c"'))
    .min(1)
    .optional(),
  language_id: z.string().min(1).optional(),
  restart_on: z.array(z.string().min(1)).default([]),
  env: z.record(z.string(), z.string()).default({}),
  initialization_options: Table.default({}),
  settings: Table.default({}),
});
export type ServerSettings = z.infer<typeof ServerSettings>;

/** The `[lsp]` table. docs/files.md#navigation explains each key. */
export const LspSettings = z.strictObject({
  enabled: z.boolean().default(true),
  run_project_code: z.boolean().default(false),
  idle_secs: z.number().positive().max(86_400).default(600),
  max_servers: z.int().min(1).default(6),
  edit_check_ms: z.int().min(0).max(10_000).default(1500),
  servers: z
    .record(z.string().regex(/^[\w+-]{1,40}$/), ServerSettings)
    .superRefine((servers, context) => {
      for (const [name, { command, extensions }] of Object.entries(servers)) {
        if (BUILT_IN_LANGUAGES.includes(name) || (command && extensions)) continue;
        const message = `needs command and extensions, unless it is one of ${BUILT_IN_LANGUAGES.join(', ')}`;
        context.addIssue({ code: 'custom', path: [name], message });
      }
    })
    .default({}),
});
export type LspSettings = z.infer<typeof LspSettings>;
