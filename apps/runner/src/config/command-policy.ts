import { z } from 'zod';

/** The keys of `[policy]` that bind commands. */
export const commandPolicyShape = {
  allow_raw_shell: z.boolean().default(true),
  sandbox: z.enum(['off', 'workspace']).default('off'),
  network: z.boolean().default(true),
};

/** The top-level keys and tables that concern commands. */
export const commandSettingsShape = {
  max_concurrent_jobs: z.int().min(1).max(64).default(4),
};
