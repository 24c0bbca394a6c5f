import { DomainError } from '@farhand/protocol';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { NEEDS_A_PERSON, type Service, type Unit } from './service.js';

export function systemdUnit({ name, command: [program = '', ...args], environment }: Service): Unit {
  if (/["'\\]/.test(program)) {
    throw new DomainError(
      'invalid_path',
      `systemd runs no program whose path holds a quote or a backslash, as ${program} does.`,
      'Install Node somewhere else.',
    );
  }
  // Variables are expanded in arguments, but not in the program's path or in Environment=.
  const words = [program, ...args.map((arg) => arg.split('$').join('$$'))];
  const text = `# Written by farhand service.
[Unit]
Description=Farhand runner (${name})
StartLimitIntervalSec=0

[Service]
ExecStart=${words.map(quoted).join(' ')}
${Object.entries(environment)
  .map(([variable, value]) => `Environment=${quoted(`${variable}=${value}`)}`)
  .join('\n')}
Restart=on-failure
RestartSec=5
# The runner was refused or superseded, or its settings are wrong.
RestartPreventExitStatus=${NEEDS_A_PERSON}
# Jobs outlive the runner, and the runner outlives a job that runs out of memory.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
  const { XDG_CONFIG_HOME: chosen = '' } = process.env;
  const unit = `${name}.service`;
  return {
    path: join(isAbsolute(chosen) ? chosen : join(homedir(), '.config'), 'systemd/user', unit),
    text,
    instructions: [
      [
        'Start it, now and at each login',
        `systemctl --user daemon-reload && systemctl --user enable ${unit} && systemctl --user restart ${unit}`,
      ],
      ['Keep it and its jobs up while you are logged out', 'loginctl enable-linger'],
      ['Read its log', `journalctl --user --unit ${unit}`],
      ['Turn it off', `systemctl --user disable --now ${unit}`],
    ],
  };
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
}
