import type { Command } from 'commander';

export function addServiceCommand(program: Command): void {
  program.command('service');
}
