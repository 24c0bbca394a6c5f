import type { Command } from 'commander';
import { claimDataDir } from '../../../runner/src/config/claim-data-dir.js';
import { announce, runInForeground } from '../foreground.js';
import { serverData } from '../locations.js';
import { ensureSqlite } from '../sqlite/install.js';
import { type ListenOptions, listenAddress, withListenOptions } from './listen-options.js';

export function addServerCommand(program: Command): void {
  withListenOptions(program.command('server'))
    .description('run the server that clients and runners connect to')
    .option('--data <dir>', 'where the database is kept')
    .option('--json', 'print one JSON line when ready')
    .addHelpText('after', '\nFARHAND_SHARED_KEY_ENABLED=true lets in any runner and client that hold the same key.')
    .action((options: ListenOptions & { data?: string; json?: boolean }) =>
      runInForeground(async ({ environment, keep }) => {
        const { readSettings } = await import('../../../server/src/settings/server-settings.js');
        const { startServer } = await import('../../../server/src/start-server.js');
        const { requireHonoured } = await import('../../../server/src/settings/webcodex-settings.js');
        requireHonoured(environment.webcodexSettings);
        const settings = readSettings((name) => environment.get(name));
        const dataDir = serverData(options.data ?? settings.DATA);
        if (!settings.DATABASE_URL) {
          // Its cache and its queue of writes count on being alone with a SQLite file.
          await claimDataDir(dataDir, 'server');
          await ensureSqlite();
        }
        const { address, setupUrl } = keep(
          await startServer({ settings, dataDir, ...listenAddress(options, settings.ADDR) }),
        );
        const lines = [
          `Farhand serves MCP at ${address.public}/mcp, with its data in ${settings.DATABASE_URL ? 'PostgreSQL' : dataDir}.`,
          setupUrl
            ? `Make the first admin, within a day, at ${setupUrl}`
            : `The console is at ${address.public}/console`,
          settings.SHARED_KEY_ENABLED && `Connect a folder with: farhand connect ${address.public} DIR --key KEY`,
        ];
        announce(options.json, { url: address.local, setup_url: setupUrl }, lines.filter(Boolean).join('\n'));
      }),
    );
}
