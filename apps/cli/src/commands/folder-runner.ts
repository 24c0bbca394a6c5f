import { DomainError, describeIssues } from '@farhand/protocol';
import type { Command } from 'commander';
import { RunnerSettings } from '../../../runner/src/config/runner-settings.js';
import type { Folder } from '../locations.js';

export interface PolicyOptions {
  sandbox?: boolean;
  network: boolean;
  commands: boolean;
  lspProjectCode?: boolean;
  worktreeSetup?: string;
  extensions?: string;
}

export function withPolicyOptions(command: Command): Command {
  return command
    .option('--sandbox', "confine commands' writes to the project (Linux, with bubblewrap)")
    .option('--no-network', 'give commands no network; implies --sandbox')
    .option('--no-commands', 'refuse free-form commands')
    .option('--lsp-project-code', "let language servers run the project's build scripts, macros and plugins")
    .option('--worktree-setup <command>', 'run this in each new worktree, to install dependencies')
    .option('--extensions <file>', 'a TOML file of skill roots, plugins and MCP servers; plugins are never confined');
}

/** The settings of a runner that serves one folder, and allows no other root. */
export function folderSettings(folder: Folder, options: PolicyOptions, link: Partial<RunnerSettings>): RunnerSettings {
  const parsed = RunnerSettings.safeParse({
    ...link,
    projects: [{ id: folder.projectId, name: folder.name, path: folder.path }],
    worktree_setup: options.worktreeSetup,
    lsp: { run_project_code: options.lspProjectCode },
    policy: {
      allowed_roots: [folder.path],
      allow_raw_shell: options.commands,
      sandbox: options.sandbox || !options.network ? 'workspace' : 'off',
      network: options.network,
    },
  });
  if (!parsed.success)
    throw new DomainError('invalid_arguments', `${describeIssues(parsed.error)}.`, 'Correct it and start again.');
  return parsed.data;
}

/** What a person must know before they let a model in. */
export function confinementNotice({ policy }: RunnerSettings): string {
  if (policy.sandbox !== 'off')
    return `Commands are confined to the project, ${policy.network ? 'with' : 'without'} network access.`;
  const what = policy.allow_raw_shell
    ? 'Commands are NOT confined: they'
    : "Free-form commands are off, but checks run the project's code, NOT confined: they";
  return `${what} can do whatever your account can. The sandbox (--sandbox, or sandbox = "workspace") confines them.`;
}
