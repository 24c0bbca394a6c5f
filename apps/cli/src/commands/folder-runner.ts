import { DomainError, describeIssues } from '@farhand/protocol';
import type { Command } from 'commander';
import { RunnerSettings } from '../../../runner/src/config/runner-settings.js';
import type { Folder } from '../locations.js';

export interface PolicyOptions {
  sandbox?: boolean;
  network: boolean;
  allowHost?: string[];
  allowAsking?: boolean;
  commands: boolean;
  lspProjectCode?: boolean;
  worktreeSetup?: string;
  extensions?: string;
}

export function withPolicyOptions(command: Command): Command {
  return command
    .option('--sandbox', 'never offer to run commands unconfined where the machine has no sandbox')
    .option('--no-sandbox', 'run commands unconfined, with all that your account can do')
    .option('--no-network', 'give commands no network; implies --sandbox')
    .option(
      '--allow-host <host>',
      'let commands reach this name or name:port too; may be repeated',
      (host: string, hosts: string[] | undefined) => [...(hosts ?? []), host],
    )
    .option('--allow-asking', 'let an agent ask you, in the console, for more than the sandbox gives (share does)')
    .option('--no-allow-asking', 'do not let it ask')
    .option('--no-commands', 'refuse free-form commands')
    .option('--lsp-project-code', "let language servers run the project's build scripts, macros and plugins")
    .option('--worktree-setup <command>', 'run this in each new worktree, to install dependencies')
    .option('--extensions <file>', 'a TOML file of skill roots, plugins and MCP servers');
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
      sandbox: options.sandbox === undefined ? 'auto' : options.sandbox ? 'workspace' : 'off',
      allowed_hosts: options.allowHost,
      allow_asking: options.allowAsking,
      network: options.network,
    },
  });
  if (!parsed.success)
    throw new DomainError('invalid_arguments', `${describeIssues(parsed.error)}.`, 'Correct it and start again.');
  return parsed.data;
}
