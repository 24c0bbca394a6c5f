import { ClientId, LocalProjectId, Provenance } from '@farhand/protocol';
import { z } from 'zod';
import { commandPolicyShape, commandSettingsShape } from './command-policy.js';
import { ExtensionSettings } from './extension-settings.js';
import { LspSettings } from './lsp-settings.js';
import { SnapshotSettings } from './snapshot-settings.js';

/** An empty one would stand for the file's own folder or, as a pattern, for nothing that its writer meant. */
const Path = z.string().regex(/\S/, 'is empty');

export const ProjectEntry = z.strictObject({
  id: LocalProjectId,
  path: Path,
  name: z.string().max(120).optional(),
  description: z.string().max(500).optional(),
  allow_patch: z.boolean().default(true),
  shell_profile: z.string().optional(),
  /** Run in each new worktree of this project, to install its dependencies. */
  worktree_setup: z.string().optional(),
  /** Written by the runner. Only an entry that a tool made can be replaced or removed by one. */
  made_by_tool: z.boolean().optional(),
  /** Written by the runner. `git_dir` is the source's, and `top` the whole checkout, of which `path` may be a part. */
  worktree: Provenance.extend({ git_dir: z.string(), top: z.string() }).optional(),
});
export type ProjectEntry = z.infer<typeof ProjectEntry>;

/** The runner's TOML file. docs/runner.md explains each key. */
export const RunnerSettings = z.strictObject({
  server_url: z.url({ protocol: /^(https?|wss?)$/, error: 'expected an address such as https://farhand.example.com' }),
  token: z.string().optional(),
  token_file: Path.optional(),
  client_id: ClientId,
  display_name: z.string().max(120).optional(),
  // Accepted so that a WebCodex file loads. The token decides the owner, and WebSocket is the only transport.
  owner: z.string().optional(),
  transport: z.enum(['auto', 'websocket']).optional(),
  data_dir: Path.optional(),
  project_registry_dir: Path.optional(),
  projects_dir: Path.optional(),
  projects: z.array(ProjectEntry).default([]),
  worktree_setup: z.string().optional(),
  ...commandSettingsShape,
  ...ExtensionSettings.shape,
  policy: z.strictObject({ allowed_roots: z.array(Path).default([]), ...commandPolicyShape }).prefault({}),
  secrets: z.strictObject({ hide: z.array(Path).default([]), allow: z.array(Path).default([]) }).prefault({}),
  lsp: LspSettings.prefault({}),
  browser: z
    .strictObject({
      enabled: z.boolean().default(true),
      executable: z
        .string()
        .regex(/^(~?\/.+|[^/]+)$/, 'give a name on the PATH, or start with "/" or "~/"')
        .optional(),
      idle_secs: z.number().positive().max(86_400).default(600),
    })
    .prefault({}),
  max_sandbox_mb: z.number().positive().default(10_240),
  snapshots: SnapshotSettings.prefault({}),
});
export type RunnerSettings = z.infer<typeof RunnerSettings>;
