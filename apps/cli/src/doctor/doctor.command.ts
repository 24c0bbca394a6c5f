import type { Command } from 'commander';
import { type RunnerChoice, withRunnerChoice } from './runner-choice.js';

export function addDoctorCommand(program: Command): void {
  withRunnerChoice(program.command('doctor'))
    .description('check each step from the configuration to a real MCP call, and name the one that fails')
    .option('--key <key>', "a shared key, or a client's or a runner's token (or set FARHAND_KEY)")
    .option('--json', 'print the report as one JSON line')
    .action(async (url: string | undefined, dir: string | undefined, options: RunnerChoice & { json?: boolean }) => {
      const { examine } = await import('./examine.js');
      const report = await examine({ ...options, url, dir });
      console.log(options.json ? JSON.stringify(report.toJSON()) : report.toText());
      process.exitCode = report.failure ? 1 : 0;
    });
}
