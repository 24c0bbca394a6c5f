import type { Command } from 'commander';
import { resolve } from 'node:path';
import { announce, runInForeground } from '../foreground.js';
import { runnerLocations } from '../locations.js';
import { launchRunner } from './launch-runner.js';

export function addRunnerCommand(program: Command): void {
  program
    .command('runner')
    .description('serve many projects, as a TOML file describes')
    .requiredOption('--config <file>', "the runner's TOML file")
    .option('--json', 'print one JSON line when ready')
    .action((options: { config: string; json?: boolean }) =>
      runInForeground(async (foreground) => {
        const { readRunnerFile } = await import('../../../runner/src/config/load-config.js');
        const file = resolve(options.config);
        const settings = await readRunnerFile(file);
        const places = runnerLocations(settings.data_dir, `runner-${settings.client_id}`);
        const { projects, confinement } = await launchRunner(foreground, settings, {
          ...places,
          privatePaths: [file],
          readExtensions: () => readRunnerFile(file),
        });
        announce(
          options.json,
          { projects, confinement },
          `Serving ${projects.join(', ') || 'no projects yet'}.\n${confinement}`,
        );
      }),
    );
}
