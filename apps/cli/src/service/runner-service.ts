import { DomainError, PROGRAMS, installed } from '@farhand/protocol';
import { resolve } from 'node:path';
import { tokenOf } from '../../../runner/src/config/load-config.js';
import type { RunnerSettings } from '../../../runner/src/config/runner-settings.js';
import { type RunnerChoice, settingsOf } from '../doctor/runner-choice.js';
import { Environment } from '../environment.js';
import { chosenData } from '../locations.js';
import type { Service } from './service.js';

/** With these the service finds the same programs and state as this terminal. None holds a secret. */
const CARRIED = ['PATH', 'LANG', 'LC_ALL', 'XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'XDG_STATE_HOME'];

/** The service that runs this runner. The runner must be able to find its key in a file: a unit is no place for one. */
export async function runnerService(choice: RunnerChoice): Promise<Service> {
  const settings = await settingsOf(choice);
  if (settings.token === undefined && settings.token_file === undefined) {
    throw new DomainError(
      'invalid_arguments',
      'A service needs its key in a file.',
      'Give --key-file, or pair first with farhand connect --code; in a TOML file, token_file or token.',
    );
  }
  const token = await tokenOf(settings);

  const args =
    choice.config === undefined ? connectArguments(choice, settings) : ['runner', `--config=${resolve(choice.config)}`];
  const command = [process.execPath, installed(PROGRAMS.farhand), ...args];
  const { file: envFile, networkBeyondFile } = new Environment();
  const environment: Service['environment'] = envFile ? { FARHAND_ENV_FILE: resolve(envFile) } : {};
  for (const name of CARRIED) if (process.env[name]) environment[name] = process.env[name];
  for (const [name, value] of networkBeyondFile) {
    if (/proxy/i.test(name) && value.includes('@')) {
      throw new DomainError(
        'invalid_arguments',
        `${name} holds a password, and a unit is no place for one.`,
        `Put the line ${name}=… in a file that only you can read, and run this again with FARHAND_ENV_FILE naming it.`,
      );
    }
    environment[name] = value;
  }

  for (const value of [...command, ...Object.values(environment)]) {
    if (value.includes(token) || /:\/\/[^\s/@]*:[^\s/@]*@/.test(value)) {
      throw new DomainError(
        'invalid_arguments',
        'An argument holds a key or a password.',
        'Use a TOML file, with --config.',
      );
    }
    if (/\p{Cc}/u.test(value)) {
      throw new DomainError('invalid_arguments', `${JSON.stringify(value)} holds a control character.`, 'Remove it.');
    }
  }
  return { name: `farhand-${settings.client_id}`, command, environment };
}

/** Everything is spelled out, since a service has another working folder and a laptop's host name changes. */
function connectArguments(choice: RunnerChoice, settings: RunnerSettings): string[] {
  const options = [
    `--client-id=${settings.client_id}`,
    settings.token_file && `--key-file=${settings.token_file}`,
    choice.data && `--data=${chosenData(choice.data)}`,
    choice.worktreeSetup && `--worktree-setup=${choice.worktreeSetup}`,
    choice.extensions && `--extensions=${resolve(choice.extensions)}`,
    choice.sandbox !== undefined && (choice.sandbox ? '--sandbox' : '--no-sandbox'),
    ...(choice.allowHost ?? []).map((host) => `--allow-host=${host}`),
    choice.allowAsking && '--allow-asking',
    choice.lspProjectCode && '--lsp-project-code',
    !choice.network && '--no-network',
    !choice.commands && '--no-commands',
  ];
  return ['connect', settings.server_url, resolve(choice.dir ?? '.'), ...options.flatMap((option) => option || [])];
}
