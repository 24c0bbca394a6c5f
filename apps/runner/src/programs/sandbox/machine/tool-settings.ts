import { fromHome } from '@farhand/protocol';
import { dirname, isAbsolute, join } from 'node:path';
import { smallText } from '../../../secrets/known-secrets.js';
import { type Setting, settingsIn } from '../../../secrets/settings-text.js';
import { type UserFolders, type Variables, under } from './user-folders.js';

const TOOL_VARIABLE =
  /^(?:npm_config_|pnpm_|yarn_|corepack_|bun_|pip_|uv_|poetry_|conda_|cargo_|rustup_|go(?:proxy|sumdb|modcache)$)|_(?:mirror|download_host|ca_bundle|ca_certs|cert_file|cainfo)$|^https?_proxy$/i;

export interface SettingsFile {
  path: string;
  text: string;
}

/** How the machine's package managers are set up. No command can change any of it. */
export interface ToolSettings {
  files: SettingsFile[];
  /** Those of the variables first, then those of the files, with `${NAME}` filled in. */
  settings: Setting[];
}

export async function readToolSettings(
  { home, config, cargo, gradle }: UserFolders,
  env: Variables,
  reads: (path: string) => void,
): Promise<ToolSettings> {
  const paths = [
    ...[env.npm_config_userconfig, env.NPM_CONFIG_USERCONFIG, env.PIP_CONFIG_FILE, env.UV_CONFIG_FILE, env.GOENV],
    ...under(
      home,
      '.npmrc .yarnrc .yarnrc.yml .bunfig.toml .pip/pip.conf .condarc .m2/settings.xml .gemrc .netrc .pgpass',
    ),
    ...under(config, 'pnpm/rc pnpm/config.yaml pip/pip.conf uv/uv.toml pypoetry/config.toml go/env'),
    ...under(cargo, 'config.toml config credentials.toml'),
    join(gradle, 'gradle.properties'),
    join(dirname(process.execPath), '../etc/npmrc'),
    ...under('/etc', 'npmrc pip.conf uv/uv.toml'),
  ];
  const files: SettingsFile[] = [];
  for (const path of new Set(paths)) {
    if (path === undefined || !isAbsolute(path)) continue;
    reads(path);
    const text = await smallText(path);
    if (text !== undefined) files.push({ path, text: text.replace(/\r\n?/g, '\n') });
  }
  const fromVariables = Object.entries(env).flatMap(([name, value]) =>
    value && TOOL_VARIABLE.test(name) ? { name, value, section: '' } : [],
  );
  const fromFiles = files
    .flatMap(settingsOfFile)
    .map((setting) => ({ ...setting, value: filledIn(setting.value, env) }));
  return { files, settings: [...fromVariables, ...fromFiles] };
}

export function filledIn(text: string, env: Variables): string {
  return text.replace(/\$\{(\w+)[^}]*\}/g, (whole, name: string) => env[name] ?? whole);
}

/** The names of the variables that a file refers to. */
export function variablesIn(text: string): string[] {
  return [...text.matchAll(/\$\{(\w+)/g)].map(([, name = '']) => name);
}

/** The paths that are the values of settings with such a name. */
export function pathsNamed(settings: Setting[], name: RegExp): string[] {
  const values = settings.flatMap((setting) => (name.test(setting.name) ? fromHome(setting.value) : []));
  return [...new Set(values.filter((value) => isAbsolute(value)))];
}

function settingsOfFile({ path, text }: SettingsFile): Setting[] {
  if (path.endsWith('.xml')) {
    const urls = text.replace(/<!--[^]*?-->/g, '').matchAll(/<url>\s*([^<\s]+)/g);
    return [...urls].map(([, value = '']) => ({ name: 'url', value, section: '' }));
  }
  // A list of addresses may go on over further lines.
  return settingsIn(text.replace(/\n[ \t]*(?:- +)?(?=["']?https?:\/\/)/g, ' '));
}
