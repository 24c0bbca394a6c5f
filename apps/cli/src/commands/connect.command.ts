import { type Command, Option } from 'commander';
import { announce, runInForeground } from '../foreground.js';
import { connectLocations, describeFolder } from '../locations.js';
import type { ConnectOptions } from './connect-settings.js';
import { withPolicyOptions } from './folder-runner.js';
import { launchRunner } from './launch-runner.js';

export function addConnectCommand(program: Command): void {
  const command = program
    .command('connect')
    .description('serve one folder through a server that runs elsewhere')
    .argument('<url>', "the server's address")
    .argument('[dir]', 'the folder', '.')
    .addOption(
      new Option('--code <code>', 'a pairing code; later starts need no code or key').conflicts(['key', 'keyFile']),
    )
    .option(
      '--key <key>',
      'a runner token or a shared key; other users of this machine can see it, so prefer --key-file or FARHAND_KEY',
    )
    .option('--key-file <file>', 'a file holding the key')
    .option('--client-id <id>', "this runner's name (default: from the host name and the folder)")
    .option('--data <dir>', "where the runner's state is kept");
  withPolicyOptions(command)
    .option('--json', 'print one JSON line when ready')
    .action((url: string, dir: string, options: ConnectOptions & { json?: boolean }) =>
      runInForeground(async (foreground) => {
        const folder = describeFolder(dir);
        const { connectSettings } = await import('./connect-settings.js');
        const settings = await connectSettings(url, folder, options);
        const places = connectLocations(options.data, folder, settings.client_id);
        const {
          projects: [project = ''],
          confinement,
        } = await launchRunner(foreground, settings, { ...places, extensions: options.extensions });
        announce(options.json, { project, confinement }, `Serving ${folder.path} as ${project}.\n${confinement}`);
      }),
    );
}
