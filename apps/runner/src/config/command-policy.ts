import { type Access, LocalProjectId, MAX_JOB_SECS, fromHome } from '@farhand/protocol';
import { z } from 'zod';

const MachinePaths = z.array(z.string().regex(/^~?\//, 'start the path with "/" or "~/"')).default([]);

const Hosts = z
  .array(
    z
      .string()
      .toLowerCase()
      .regex(
        /^(?:[\w-]+(?:\.[\w-]+)*|\[[a-f\d:]+\])(?::\d{1,5})?$/,
        'give a name or name:port, with no scheme or wildcard',
      ),
  )
  .default([]);
const Variables = z.array(z.string().regex(/^[a-z_]\w*$/i, "give a variable's name alone")).default([]);

/** What the owner opens for confined programs. */
const openingsShape = {
  allowed_hosts: Hosts,
  readable_paths: MachinePaths,
  writable_paths: MachinePaths,
  allowed_env: Variables,
};
const Openings = z.strictObject(openingsShape);

/** For one program of the owner's: whether it is confined or, as a table, what it has beyond other commands. */
export const OwnSandbox = z.union([z.boolean(), Openings]);

export function accessOf(sandbox: z.infer<typeof OwnSandbox>): Access {
  if (typeof sandbox === 'boolean') return sandbox ? {} : { unconfined: true };
  const { allowed_hosts: hosts, readable_paths, writable_paths, allowed_env: env } = sandbox;
  return { hosts, read: readable_paths.map(fromHome), write: writable_paths.map(fromHome), env };
}

/** The keys of `[policy]` that bind commands. */
export const commandPolicyShape = {
  allow_raw_shell: z.boolean().default(true),
  allow_cwd_anywhere: z.boolean().default(false),
  /** Whether accepted work may be pushed with the owner's credentials. */
  allow_push: z.boolean().default(true),
  max_timeout_secs: z.int().min(1).max(MAX_JOB_SECS).default(MAX_JOB_SECS),
  /** Of a job's output in one result. */
  max_output_bytes: z.int().min(1024).default(262_144),
  /** `auto` and `workspace` differ only where no sandbox can be had: under `auto` the owner may consent to do without. */
  sandbox: z.enum(['auto', 'workspace', 'off']).default('auto'),
  network: z.boolean().default(true),
  /** Whether an agent may ask the owner, in the console, for more than the sandbox gives. */
  allow_asking: z.boolean().default(false),
  ...openingsShape,
  /** What a confined command may not see besides what the runner knows to hide, such as the data of a server on the same machine. */
  hidden_paths: MachinePaths,
};

const ShellProfile = z.strictObject({
  program: z.string().min(1).optional(),
  /** What comes between the program and the command line. */
  args: z.array(z.string()).default(['-c']),
  env: z.record(z.string(), z.string()).default({}),
  init_script: z.string().optional(),
});
export type ShellProfile = z.infer<typeof ShellProfile>;

/** The top-level keys and tables that concern commands. */
export const commandSettingsShape = {
  max_concurrent_jobs: z.int().min(1).max(64).default(4),
  shell: z
    .strictObject({ default_profile: z.string().optional(), profiles: z.record(z.string(), ShellProfile).default({}) })
    .refine(({ default_profile: name, profiles }) => name === undefined || Object.hasOwn(profiles, name), {
      path: ['default_profile'],
      error: 'names no table under [shell.profiles]',
    })
    .prefault({}),
  coding_agents: z
    .array(
      z.strictObject({
        id: LocalProjectId,
        name: z.string().max(120).optional(),
        command: z.array(z.string()).min(1),
        sandbox: OwnSandbox.default(true),
      }),
    )
    .refine((agents) => new Set(agents.map(({ id }) => id)).size === agents.length, 'two have the same id')
    .default([]),
  job_logs: z
    .strictObject({
      max_job_mb: z.int().min(1).default(64),
      max_total_mb: z.int().min(1).default(2048),
      retention_days: z.number().positive().default(7),
    })
    .prefault({}),
};
