import type { Location } from '@farhand/database';
import type { Command } from 'commander';
import { resolve } from 'node:path';
import { Environment } from '../environment.js';
import { announce } from '../foreground.js';
import { serverData } from '../locations.js';
import { ensureSqlite } from '../sqlite/install.js';

interface Options {
  data?: string;
  json?: boolean;
}

export function addBackupCommands(program: Command): void {
  const add = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('<file>', 'the backup, such as farhand.backup.gz')
      .option('--data <dir>', "the server's data folder, unless FARHAND_DATABASE_URL is set")
      .option('--json', 'print one JSON line');

  add('backup', "write the server's database to a file; safe while it runs").action(
    async (file: string, options: Options) => {
      const { backUp } = await import('@farhand/database');
      const database = await databaseOf(options);
      const totals = await backUp(database, resolve(file));
      announce(
        options.json,
        totals,
        `Wrote ${totals.rows} rows of ${totals.tables} tables from ${nameOf(database)} to ${file}.`,
      );
    },
  );

  add('restore', 'fill an empty SQLite or PostgreSQL database from a backup of either').action(
    async (file: string, options: Options) => {
      const [{ restore }, { skipRefsSinceBackup }, { MIGRATIONS }] = await Promise.all([
        import('@farhand/database'),
        import('@farhand/tooling'),
        import('../../../server/src/migrations/index.js'),
      ]);
      const database = await databaseOf(options);
      const totals = await restore(database, resolve(file), MIGRATIONS, skipRefsSinceBackup);
      announce(
        options.json,
        totals,
        `Restored ${totals.rows} rows of ${totals.tables} tables into ${nameOf(database)}. Start the server.`,
      );
    },
  );
}

function nameOf({ url, dataDir }: Location): string {
  return url ? 'the PostgreSQL database of FARHAND_DATABASE_URL' : dataDir;
}

async function databaseOf({ data }: Options): Promise<Location> {
  const { readSettings } = await import('../../../server/src/settings/server-settings.js');
  const environment = new Environment();
  const { DATA, DATABASE_URL } = readSettings((name) =>
    ['DATA', 'DATABASE_URL'].includes(name) ? environment.get(name) : undefined,
  );
  if (!DATABASE_URL) await ensureSqlite();
  return { dataDir: serverData(data ?? DATA), url: DATABASE_URL };
}
