import type { Command } from 'commander';
import { announce, runInForeground } from '../foreground.js';
import { describeFolder, digest, runnerLocations } from '../locations.js';
import { type PolicyOptions, confinementNotice, folderSettings, withPolicyOptions } from './folder-runner.js';
import { launchRunner } from './launch-runner.js';

interface Options extends PolicyOptions {
  key?: string;
  keyFile?: string;
  clientId?: string;
  data?: string;
  json?: boolean;
}

export function addConnectCommand(program: Command): void {
  const command = program
    .command('connect')
    .description('serve one folder through a server that runs elsewhere')
    .argument('<url>', "the server's address")
    .argument('[dir]', 'the folder', '.')
    .option(
      '--key <key>',
      'the shared key; other users of this machine can see it, so prefer --key-file or FARHAND_KEY',
    )
    .option('--key-file <file>', 'a file holding the key')
    .option('--client-id <id>', "this runner's name (default: from the host name and the folder)")
    .option('--data <dir>', "where the runner's state is kept");
  withPolicyOptions(command)
    .option('--json', 'print one JSON line when ready')
    .action((url: string, dir: string, options: Options) =>
      runInForeground(async (foreground) => {
        const folder = describeFolder(dir);
        const clientId = options.clientId ?? folder.clientId;
        const settings = folderSettings(folder, options, {
          server_url: url,
          client_id: clientId,
          token: options.key,
          token_file: options.keyFile,
        });
        const places = runnerLocations(
          options.data,
          `connect-${folder.projectId}-${digest(`${clientId} ${folder.path}`)}`,
        );
        const [project = ''] = await launchRunner(foreground, settings, places);
        announce(options.json, { project }, `Serving ${folder.path} as ${project}.\n${confinementNotice(settings)}`);
      }),
    );
}
