import { DomainError, errorMessage } from '@farhand/protocol';
import { type Command, Option } from 'commander';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type RunnerChoice, withRunnerChoice } from '../doctor/runner-choice.js';
import { launchdAgent } from './launchd.js';
import type { Unit } from './service.js';
import { systemdUnit } from './systemd.js';

const FORMATS = { systemd: systemdUnit, launchd: launchdAgent };

interface Options extends RunnerChoice {
  format: keyof typeof FORMATS;
  print?: boolean;
  force?: boolean;
}

export function addServiceCommand(program: Command): void {
  withRunnerChoice(program.command('service'))
    .description('write a systemd or launchd user unit that keeps a runner up; enabling it is left to you')
    .addOption(
      new Option('--format <format>', 'the service manager')
        .choices(Object.keys(FORMATS))
        .default(process.platform === 'darwin' ? 'launchd' : 'systemd'),
    )
    .option('--print', 'print the unit instead of writing it')
    .option('--force', 'replace a unit that differs')
    .action(async (url: string | undefined, dir: string | undefined, options: Options) => {
      const { runnerService } = await import('./runner-service.js');
      const unit = FORMATS[options.format](await runnerService({ ...options, url, dir }));
      const instructions = unit.instructions.map(([purpose, command]) => `${purpose}:\n  ${command}`).join('\n');
      if (options.print) {
        process.stdout.write(unit.text);
        console.error(`\nSave this as ${unit.path}.\n\n${instructions}`);
      } else {
        await save(unit, options.force);
        console.log(`Wrote ${unit.path}. If this runner is running in a terminal, stop it first.\n\n${instructions}`);
      }
    });
}

async function save({ path, text }: Unit, force = false): Promise<void> {
  const existing = await readFile(path, 'utf8').catch(() => undefined);
  if (existing !== undefined && existing !== text && !force) {
    throw new DomainError('already_exists', `${path} exists and differs.`, 'Compare it with --print, or add --force.');
  }
  try {
    await mkdir(dirname(path), { recursive: true });
    // launchd refuses a file that others may write.
    await writeFile(path, text, { mode: 0o644 });
  } catch (error) {
    throw new DomainError(
      'io_error',
      `Cannot write the unit (${errorMessage(error)}).`,
      'Save it yourself from --print.',
    );
  }
}
