import type { Command } from 'commander';
import { ensureSqlite } from './install.js';

export function addInstallSqliteCommand(program: Command): void {
  program
    .command('install-sqlite')
    .description("download or compile SQLite's binding now, and not when it is first needed")
    .action(async () => {
      await ensureSqlite({ isAskedFor: true });
      console.log('SQLite is ready.');
    });
}
