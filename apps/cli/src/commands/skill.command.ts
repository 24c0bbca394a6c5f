import { DomainError } from '@farhand/protocol';
import { type Command, Option } from 'commander';
import { resolve } from 'node:path';
import type { SkillStore } from '../../../runner/src/extensions/skills/skill-store.js';
import { skillsDir } from '../locations.js';

interface Options {
  data?: string;
  config?: string;
  json?: boolean;
}

export function addSkillCommand(program: Command): void {
  const skill = program.command('skill').description("manage the skills installed for this account's runners");
  const subcommand = (usage: string, description: string): Command =>
    skill
      .command(usage)
      .description(description)
      .option('--data <dir>', 'for a runner that was started with this --data')
      .addOption(new Option('--config <file>', 'for the runner of this TOML file').conflicts('data'))
      .option('--json', 'print JSON');

  subcommand('add <dir>', 'install a read-only copy of the skill in a folder, or update it').action(
    async (dir: string, options: Options) => {
      const { name, revision, packageRevision, leftOut } = await (await storeOf(options)).add(dir);
      if (leftOut.length > 0) console.error(`Left out, as they may hold secrets: ${leftOut.join(', ')}`);
      const installed = { name, definition_revision: revision, package_revision: packageRevision };
      print(options, installed, `Installed ${name}. Runners serve it from their next call.`);
    },
  );

  subcommand('list', 'name the installed skills').action(async (options: Options) => {
    const skills = (await (await storeOf(options)).list()).map(({ name, description, packageRevision }) => ({
      name,
      description,
      package_revision: packageRevision,
    }));
    const lines = skills.map(({ name, description }) => `${name}: ${description}`.replace(/\p{Cc}/gu, '\ufffd'));
    print(options, { skills }, lines.join('\n') || 'No skills are installed.');
  });

  subcommand('remove <name>', 'remove an installed skill').action(async (name: string, options: Options) => {
    if (!(await (await storeOf(options)).remove(name)))
      throw new DomainError('unknown_skill', `No installed skill is called ${name}.`, 'farhand skill list names them.');
    print(options, { removed: name }, `Removed ${name}.`);
  });
}

async function storeOf({ data, config }: Options): Promise<SkillStore> {
  const { SkillStore } = await import('../../../runner/src/extensions/skills/skill-store.js');
  const { readRunnerFile } = await import('../../../runner/src/config/load-config.js');
  return new SkillStore(skillsDir(config ? (await readRunnerFile(resolve(config))).data_dir : data));
}

function print({ json }: Options, fields: object, text: string): void {
  console.log(json ? JSON.stringify(fields) : text);
}
