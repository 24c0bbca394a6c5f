import { DomainError } from '@farhand/protocol';
import type { Command } from 'commander';
import { resolve } from 'node:path';
import type { RunnerSettings } from '../../../runner/src/config/runner-settings.js';
import type { ConnectOptions } from '../commands/connect-settings.js';
import { withPolicyOptions } from '../commands/folder-runner.js';
import { describeFolder } from '../locations.js';

/** A runner, named as `farhand runner` or `farhand connect` takes it. */
export interface RunnerChoice extends ConnectOptions {
  url?: string;
  dir?: string;
  config?: string;
}

export function withRunnerChoice(command: Command): Command {
  return withPolicyOptions(
    command
      .argument('[url]', "the server's address, as for connect")
      .argument('[dir]', 'the folder, as for connect')
      .option('--config <file>', "a runner's TOML file, instead of an address")
      .option('--key-file <file>', 'a file holding the key')
      .option('--client-id <id>', "the runner's name (default: from the host name and the folder)")
      .option('--data <dir>', "where the runner's state is kept"),
  );
}

export async function settingsOf(choice: RunnerChoice): Promise<RunnerSettings> {
  const { url, dir = '.', config, key, keyFile, clientId } = choice;
  const refuse = (problem: string): DomainError =>
    new DomainError('invalid_arguments', problem, "Give either --config FILE, or the server's address and a key.");
  if (config !== undefined) {
    const others = [
      url,
      key,
      keyFile,
      clientId,
      choice.data,
      choice.sandbox,
      choice.allowHost,
      choice.allowAsking,
      choice.worktreeSetup,
      choice.extensions,
      choice.lspProjectCode,
    ];
    if (others.some((given) => given !== undefined) || !choice.network || !choice.commands) {
      throw refuse("The options of connect do not apply to a runner's TOML file.");
    }
    const { readRunnerFile } = await import('../../../runner/src/config/load-config.js');
    return readRunnerFile(resolve(config));
  }
  if (url === undefined) throw refuse('No runner is named.');
  if (choice.extensions !== undefined) {
    const { readExtensionsFile } = await import('../../../runner/src/config/load-config.js');
    await readExtensionsFile(resolve(choice.extensions));
  }
  const { connectSettings } = await import('../commands/connect-settings.js');
  return connectSettings(url, describeFolder(dir), choice);
}
