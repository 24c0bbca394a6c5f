import { type Command, Option } from 'commander';
import { join } from 'node:path';
import { claimDataDir } from '../../../runner/src/config/claim-data-dir.js';
import { type Foreground, announce, runInForeground } from '../foreground.js';
import { describeFolder, digest, runnerLocations } from '../locations.js';
import { ensureSqlite } from '../sqlite/install.js';
import { clientSnippets, oauthSnippet } from './client-snippets.js';
import { openTunnel } from './cloudflared.js';
import { type PolicyOptions, folderSettings, withPolicyOptions } from './folder-runner.js';
import { launchRunner } from './launch-runner.js';
import { type ListenOptions, listenAddress, withListenOptions } from './listen-options.js';

type Options = ListenOptions & PolicyOptions & { tunnel?: 'cloudflared'; data?: string; json?: boolean };

export function addShareCommand(program: Command): void {
  const command = program
    .command('share')
    .description('serve one folder from this machine, with a fresh token')
    .argument('[dir]', 'the folder', '.');
  withPolicyOptions(withListenOptions(command))
    .addOption(
      new Option('--tunnel <program>', 'get a public address, for ChatGPT and claude.ai').choices(['cloudflared']),
    )
    .option('--data <dir>', 'where sessions, jobs and snapshots are kept')
    .option('--json', 'print one JSON line when ready')
    .action((dir: string, options: Options) => runInForeground((foreground) => share(dir, options, foreground)));
}

async function share(dir: string, options: Options, foreground: Foreground): Promise<void> {
  const folder = describeFolder(dir);
  const [{ newToken }, { readSettings }, { requireHonoured }, { startServer }] = await Promise.all([
    import('@farhand/identity'),
    import('../../../server/src/settings/server-settings.js'),
    import('../../../server/src/settings/webcodex-settings.js'),
    import('../../../server/src/start-server.js'),
  ]);
  requireHonoured(foreground.environment.webcodexSettings);
  const places = runnerLocations(options.data, `share-${folder.projectId}-${digest(folder.path)}`);
  const dataDir = join(places.home, 'server');
  // Before the server starts, which would end the sign-ins of a share that is running.
  await claimDataDir(dataDir, 'server');

  const token = newToken('wc_pat_');
  const runnerToken = newToken('wc_agent_');
  const settings = readSettings((name) => {
    // A share ends every grant and sign-in at its start, so it must never open a team's database by accident.
    if (name === 'NATS_URL') return undefined;
    if (name === 'DATABASE_URL') return foreground.environment.get('SHARE_DATABASE_URL');
    return foreground.environment.get(name) ?? (name === 'LOG_REQUESTS' ? 'false' : undefined);
  });
  if (!settings.DATABASE_URL) await ensureSqlite();
  // The tunnel reports each visitor's address, so one who guesses at the code locks out only themselves.
  if (options.tunnel) settings.TRUSTED_PROXIES.push('127.0.0.1', '::1');
  let signInCode: string | undefined;
  const showSignInCode = (code: string): void => {
    if (signInCode) console.error(`Someone has signed in. The next sign-in code is ${code}`);
    signInCode = code;
  };
  const sharing = { token, runnerToken, showSignInCode };
  const { address } = foreground.keep(
    await startServer({ settings, dataDir, sharing, ...listenAddress(options, settings.ADDR) }),
  );
  if (options.tunnel) address.tunnel = await foreground.keep(openTunnel(address.local)).url;

  const runner = folderSettings(
    folder,
    { allowAsking: true, ...options },
    { server_url: address.local, client_id: 'local', token: runnerToken },
  );
  const {
    projects: [project = ''],
    confinement,
  } = await launchRunner(foreground, runner, {
    ...places,
    extensions: options.extensions,
    privatePaths: [dataDir],
    credentials: [token],
  });
  const mcpUrl = `${address.public}/mcp`;
  const consoleUrl = `${address.public}/sign-in?return_to=/console&code=${signInCode ?? ''}`;
  announce(
    options.json,
    {
      url: address.local,
      mcp_url: mcpUrl,
      token,
      project,
      sign_in_code: signInCode,
      console_url: consoleUrl,
      confinement,
    },
    [
      `Sharing ${folder.path} as ${project}.`,
      `Watch and review the work at this one-time link\n  ${consoleUrl}`,
      clientSnippets(mcpUrl, token),
      ...(settings.OAUTH2_ENABLED ? [oauthSnippet(mcpUrl, signInCode ?? '')] : []),
      confinement,
      'The token and every sign-in work until you stop this with Ctrl-C.',
    ].join('\n\n'),
  );
}
