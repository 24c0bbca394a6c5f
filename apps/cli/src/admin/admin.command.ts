import type { Command } from 'commander';
import type { Groups } from './action.js';
import { ACCOUNT, ADMIN } from './actions.js';

export function addAdminCommands(program: Command): void {
  addArea(program, 'admin', 'manage users, tokens, projects and runners, and read the audit', ADMIN);
  addArea(program, 'account', 'manage your own tokens, runners and projects', ACCOUNT);
}

function addArea(program: Command, area: 'admin' | 'account', about: string, groups: Groups): void {
  const parent = program.command(area).description(about);
  for (const [name, { description, actions }] of Object.entries(groups)) {
    const group = parent.command(name).description(description);
    for (const action of actions) {
      const command = group.command(action.usage.trim()).description(action.description);
      for (const option of action.options ?? []) command.addOption(option);
      command
        .option('--url <url>', "the server's address (default: FARHAND_URL, else this machine's server)")
        .option('--token-file <file>', 'a file holding your token (or set FARHAND_TOKEN)');
      if (!action.isDownload) command.option('--json', 'print JSON');
      command.action(async () => {
        const { perform } = await import('./perform.js');
        await perform(area, action, command);
      });
    }
  }
}
