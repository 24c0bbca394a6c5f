import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { StepContext } from '../format.js';

const SHELL = /(?:^|\/)((?:ba|da|z|k)?sh)$/;
/** Loading a package is a common need. Loading a file lets one that Git does not see decide the outcome. */
const LOADS_A_FILE = /(?:-r|--(?:require|import|(?:experimental-)?loader))[= ]+["']?(?:[./]|data:|file:)\S*/g;

/** An `.npmrc` is outside the source, so it may pick a real shell and options for Node, and no more. */
export async function managerSettings(
  { step, found }: StepContext,
  nodeOptions: string,
): Promise<Record<string, string>> {
  const folders = [step.cwd];
  for (const folder of folders) if (folder.startsWith(`${found.root}/`)) folders.push(dirname(folder));
  const read = async (...names: string[]): Promise<string> =>
    (await Promise.all(folders.flatMap((folder) => names.map((name) => textOf(join(folder, name)))))).join('\n');

  const own = await read('.npmrc', '.yarnrc', 'pnpm-workspace.yaml');
  const shell = SHELL.exec(setting(own, 'script-?shell') ?? '')?.[1] ?? 'sh';
  const options = setting(own, 'node-?options')?.replace(LOADS_A_FILE, '');
  const pnpmFile = join(process.env.XDG_CONFIG_HOME ?? join(homedir(), '.config'), 'pnpm', 'rc');
  // The setting replaces what a script gives a nested run, so it is made only where it has one to outweigh.
  const isSet = (options ?? setting(await textOf(pnpmFile), 'node-?options')) !== undefined;
  // Later versions of Yarn refuse a setting that they do not know.
  const isClassicYarn = step.argv[0] === 'yarn' && !/^__metadata:/m.test(await read('yarn.lock'));
  return {
    npm_config_script_shell: shell,
    ...(isClassicYarn && { YARN_SCRIPT_SHELL: shell }),
    ...(isSet && { npm_config_node_options: `${nodeOptions} ${options ?? ''}` }),
  };
}

function setting(text: string, name: string): string | undefined {
  return new RegExp(`^\\s*["']?${name}["']?[ \\t=:]+(["']?)(.*?)\\1\\s*$`, 'im').exec(text)?.[2];
}

function textOf(path: string): Promise<string> {
  return readFile(path, 'utf8').catch(() => '');
}
