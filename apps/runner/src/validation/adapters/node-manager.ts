import { upwards } from '../source.js';
import type { Place } from './adapter.js';
import { manifestOf } from './node-manifest.js';

/** Keeps tools from waiting for a person, package managers from installing anything, and a user's settings out. */
export const CHECK_ENV = {
  CI: 'true',
  COREPACK_ENABLE_NETWORK: '0',
  COREPACK_ENABLE_AUTO_PIN: '0',
  YARN_ENABLE_NETWORK: '0',
  npm_config_yes: 'false',
  npm_config_update_notifier: 'false',
  npm_config_userconfig: '/dev/null',
  TURBO_TELEMETRY_DISABLED: '1',
  // In its strict mode, Turborepo would keep all of these from the tasks.
  TURBO_ENV_MODE: 'loose',
  NX_NO_CLOUD: 'true',
  WIREIT_CACHE: 'none',
  WIREIT_FAILURES: 'continue',
};
// npm warns of settings that it does not know.
const PNPM_ENV = {
  npm_config_manage_package_manager_versions: 'false',
  // pnpm hands its scripts the lower-case name with no value, so a nested pnpm would fetch another version.
  NPM_CONFIG_MANAGE_PACKAGE_MANAGER_VERSIONS: 'false',
  npm_config_verify_deps_before_run: 'false',
  pnpm_config_verify_deps_before_run: 'false',
  pnpm_config_pm_on_fail: 'ignore',
};

export async function managerOf({ source, dir }: Place): Promise<string> {
  for (const folder of upwards(dir)) {
    const { packageManager } = await manifestOf({ source, dir: folder });
    const [named] = /^(npm|pnpm|yarn|bun)(?=@)/.exec(String(packageManager)) ?? [];
    if (named) return named;
    if (await source.hasAny(folder, ['pnpm-lock.yaml', 'pnpm-workspace.yaml'])) return 'pnpm';
    // Bun can keep a yarn.lock beside its own.
    if (await source.hasAny(folder, ['bun.lock', 'bun.lockb'])) return 'bun';
    if (await source.hasAny(folder, ['yarn.lock'])) return 'yarn';
    if (await source.hasAny(folder, ['package-lock.json'])) return 'npm';
    if (await source.hasAny(folder, ['bunfig.toml'])) return 'bun';
  }
  return 'npm';
}

/** How the package's own manager runs one of its scripts. */
export async function scriptRun(place: Place, name: string): Promise<{ argv: string[]; env: Record<string, string> }> {
  const manager = await managerOf(place);
  return { argv: [manager, 'run', name], env: { ...CHECK_ENV, ...(manager === 'pnpm' && PNPM_ENV) } };
}
