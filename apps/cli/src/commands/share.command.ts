import type { Command } from 'commander';
import { join } from 'node:path';
import { type Foreground, announce, runInForeground } from '../foreground.js';
import { describeFolder, digest, runnerLocations } from '../locations.js';
import { clientSnippets } from './client-snippets.js';
import { type PolicyOptions, confinementNotice, folderSettings, withPolicyOptions } from './folder-runner.js';
import { launchRunner } from './launch-runner.js';
import { type ListenOptions, listenAddress, withListenOptions } from './listen-options.js';

type Options = ListenOptions & PolicyOptions & { data?: string; json?: boolean };

export function addShareCommand(program: Command): void {
  const command = program
    .command('share')
    .description('serve one folder from this machine, with a fresh token')
    .argument('[dir]', 'the folder', '.');
  withPolicyOptions(withListenOptions(command))
    .option('--data <dir>', 'where sessions, jobs and snapshots are kept')
    .option('--json', 'print one JSON line when ready')
    .action((dir: string, options: Options) => runInForeground((foreground) => share(dir, options, foreground)));
}

async function share(dir: string, options: Options, foreground: Foreground): Promise<void> {
  const folder = describeFolder(dir);
  const [{ newToken }, { SCOPES }, { readSettings }, { startServer }] = await Promise.all([
    import('@farhand/identity'),
    import('@farhand/tooling'),
    import('../../../server/src/settings/server-settings.js'),
    import('../../../server/src/start-server.js'),
  ]);
  const places = runnerLocations(options.data, `share-${folder.projectId}-${digest(folder.path)}`);
  const dataDir = join(places.home, 'server');

  // The tokens are new at every start but their owner is not, so earlier sessions and refs are still there.
  const principal = { ownerId: 'share', scopes: SCOPES };
  const token = newToken('wc_pat_');
  const runnerToken = newToken('wc_agent_');
  const settings = readSettings((name) =>
    name === 'SHARED_KEY_ENABLED' ? undefined : foreground.environment.get(name),
  );
  const server = foreground.keep(
    await startServer({
      settings,
      dataDir,
      ...listenAddress(options, settings.ADDR),
      presets: [
        { token, credential: { principal, surfaces: ['tools'] } },
        { token: runnerToken, credential: { principal, surfaces: ['runner'] } },
      ],
    }),
  );

  const runner = folderSettings(folder, options, {
    server_url: server.localUrl,
    client_id: 'local',
    token: runnerToken,
  });
  const [project = ''] = await launchRunner(foreground, runner, {
    ...places,
    privatePaths: [dataDir],
    credentials: [token],
  });
  const mcpUrl = `${server.publicUrl}/mcp`;
  announce(
    options.json,
    { url: server.localUrl, mcp_url: mcpUrl, token, project },
    [
      `Sharing ${folder.path} as ${project}.`,
      clientSnippets(mcpUrl, token),
      confinementNotice(runner),
      'The token works until you stop this with Ctrl-C.',
    ].join('\n\n'),
  );
}
