import { LocalProjectId } from '@farhand/protocol';
import { z } from 'zod';
import { OwnSandbox } from './command-policy.js';

const MAX_PROVIDERS = 32;

const Word = z.string().regex(/^[^\0]*$/, 'holds a NUL');
const Filled = Word.regex(/\S/, 'is empty');

const ProviderSettings = z.strictObject({
  id: z.string().regex(/^\w[\w.-]{0,63}$/, 'use 1 to 64 letters, digits, dots, "-" or "_"'),
  name: Filled.max(128).optional(),
  protocol: z.enum(['webcodex-plugin-v1', 'mcp']).default('webcodex-plugin-v1'),
  command: Filled,
  args: z.array(Word).default([]),
  cwd: Filled.default('.'),
  env: z.record(Word, Word).default({}),
  profile: z.string().optional(),
  sandbox: OwnSandbox.default(false),
  timeout_secs: z.int().min(1).max(3600).default(60),
  /** Whose developers may use it. `*` is every project of the runner. */
  projects: z.array(z.union([z.literal('*'), LocalProjectId])).default([]),
});
export type ProviderSettings = z.infer<typeof ProviderSettings>;

/** The `[skills]` and `[plugins]` tables. docs/extensions.md explains each key. */
export const ExtensionSettings = z.strictObject({
  skills: z.strictObject({ roots: z.array(Filled).max(16).default([]) }).prefault({}),
  plugins: z
    .strictObject({
      providers: z
        .array(ProviderSettings)
        .max(MAX_PROVIDERS)
        .refine((all) => new Set(all.map(({ id }) => id)).size === all.length, 'two have the same id')
        .default([]),
    })
    .prefault({}),
});
export type ExtensionSettings = z.infer<typeof ExtensionSettings>;
