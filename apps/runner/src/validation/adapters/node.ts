import type { Action } from '@farhand/protocol';
import { join, posix } from 'node:path';
import type { Invocation } from '../driver/plan.js';
import { upwards } from '../source.js';
import { type Adapter, type Place, strings, unsupported } from './adapter.js';
import { reachedBy } from './reached-by.js';

type Manifest = Record<string, unknown> &
  Record<'scripts' | 'dependencies' | 'devDependencies', Record<string, unknown> | null> & {
    workspaces: string[] | { packages?: unknown } | null;
  };

const variants = (...stems: string[]): string[] =>
  stems.flatMap((stem) => ['js', 'mjs', 'cjs', 'ts', 'mts', 'cts', 'json'].map((type) => `${stem}.${type}`));

/** For each action: the scripts that stand for it, best first, and the files and manifest keys that configure it. */
const CONVENTIONS: Record<Action, { scripts: string[]; files: string[]; keys: string[] }> = {
  test: {
    scripts: ['test'],
    files: [
      ...variants('jest.config', 'vitest.config', 'vitest.workspace', 'vite.config', '.mocharc', 'ava.config'),
      ...['.mocharc.yml', '.mocharc.yaml', '.mocharc.jsonc', 'node.config.json'],
    ],
    keys: ['jest', 'mocha', 'ava', 'config'],
  },
  check: { scripts: ['typecheck', 'type-check', 'check:types', 'check-types'], files: ['tsconfig.json'], keys: [] },
  lint: {
    scripts: ['lint'],
    files: [...variants('eslint.config', '.eslintrc'), '.eslintrc', '.eslintrc.yml', '.eslintrc.yaml', '.eslintignore'],
    keys: ['eslintConfig'],
  },
  format_check: {
    scripts: ['format:check', 'format-check', 'check:format', 'fmt:check', 'prettier:check'],
    files: [
      ...variants('prettier.config', '.prettierrc'),
      ...['.prettierrc', '.prettierrc.yaml', '.prettierrc.yml', '.prettierrc.json5', '.prettierrc.toml'],
      '.prettierignore',
    ],
    keys: ['prettier'],
  },
};

/** Keeps tools from waiting for a person, and package managers from installing anything. */
const ENV = {
  CI: 'true',
  COREPACK_ENABLE_NETWORK: '0',
  COREPACK_ENABLE_AUTO_PIN: '0',
  YARN_ENABLE_NETWORK: '0',
  npm_config_yes: 'false',
  npm_config_update_notifier: 'false',
};
// npm warns of settings that it does not know.
const PNPM_ENV = {
  npm_config_manage_package_manager_versions: 'false',
  npm_config_verify_deps_before_run: 'false',
  pnpm_config_verify_deps_before_run: 'false',
  pnpm_config_pm_on_fail: 'ignore',
};

export const node: Adapter = {
  name: 'node',
  manifests: ['package.json', 'pnpm-workspace.yaml'],
  sources: /\.([cm]?[jt]sx?|vue|svelte)$/,
  shared: ['package.json', 'package-lock.json', 'pnpm-lock.yaml', 'pnpm-workspace.yaml', 'yarn.lock'],

  packageName: async (place) => (await manifestOf(place)).name,

  async memberGlobs(place) {
    const { workspaces } = await manifestOf(place);
    const pnpm = await place.source.text(place.dir, 'pnpm-workspace.yaml');
    if (pnpm === undefined) return strings(Array.isArray(workspaces) ? workspaces : workspaces?.packages);
    const { parseDocument } = await import('yaml');
    return strings((parseDocument(pnpm).toJS() as { packages?: unknown } | null)?.packages);
  },

  has: async (place, action) => ((await scriptFor(place, action)) ?? (await toolFor(place, action))) !== undefined,

  async delegates(place, action) {
    const script = await scriptFor(place, action);
    return /\b(turbo|lerna|nx|workspaces)\b| (-ws|--recursive)\b|\bpnpm\b.* -r\b/.test(script?.text ?? '');
  },

  async definition(place, action) {
    const { source, dir } = place;
    const manifest = await manifestOf(place);
    const script = await scriptFor(place, action);
    const { files, keys } = CONVENTIONS[action];
    const inherited = await Promise.all(upwards(dir).map((folder) => source.contents(folder, files)));
    const path = posix.join(dir, 'package.json');
    return {
      ...(script
        ? await reachedBy(place, `npm run ${script.name}`)
        : { [`the ${action} tool of ${path}`]: await toolFor(place, action) }),
      ...Object.fromEntries(keys.map((key) => [`"${key}" in ${path}`, manifest[key]])),
      ...Object.fromEntries(inherited.flatMap((contents) => Object.entries(contents))),
      // ESLint and Prettier take each file's settings from the nearest folder that has some.
      ...((action === 'lint' || action === 'format_check') && (await source.contentsUnder(dir, files))),
    };
  },

  async invocation(step) {
    const { root, dir, request, targets } = step;
    const common: Omit<Invocation, 'argv' | 'command'> = {
      format: 'node',
      env: ENV,
      selection: { filter: request.filter, targets },
    };
    const script = await scriptFor(step, request.action);
    if (script) {
      const manager = await managerOf(step);
      const argv = [manager, 'run', script.name];
      return { ...common, argv, command: argv.join(' '), env: { ...ENV, ...(manager === 'pnpm' && PNPM_ENV) } };
    }
    const tool = await toolFor(step, request.action);
    if (!tool) {
      throw unsupported(
        `${posix.join(dir, 'package.json')} is malformed or has no "${CONVENTIONS[request.action].scripts[0] ?? ''}" script, and no tool for ${request.action} is set up.`,
        'Add that script, or declare the check in .farhand/checks.toml.',
      );
    }
    const bins = upwards(dir).map((folder) => join(root, folder, 'node_modules', '.bin'));
    const buildInfo = tool === 'tsc --noEmit' ? ['--incremental', '--tsBuildInfoFile', '{reports}/tsbuildinfo'] : [];
    return { ...common, argv: [...tool.split(' '), ...buildInfo], command: tool, bins };
  },
};

function manifestOf({ source, dir }: Place): Promise<Partial<Manifest>> {
  return source.manifest<Manifest>(dir, 'package.json');
}

async function scriptFor(place: Place, action: Action): Promise<{ name: string; text: string } | undefined> {
  const { scripts } = await manifestOf(place);
  for (const name of CONVENTIONS[action].scripts) {
    const text = scripts?.[name];
    // `npm init` writes a test script that only fails.
    if (typeof text === 'string' && text.trim() && !text.includes('Error: no test specified')) return { name, text };
  }
  return undefined;
}

/** What to run in a package that has no script for the action. */
async function toolFor(place: Place, action: Action): Promise<string | undefined> {
  const { source, dir } = place;
  const { dependencies, devDependencies } = await manifestOf(place);
  const uses = (name: string): boolean => name in { ...dependencies, ...devDependencies };
  if (action === 'test') return ['vitest', 'jest'].find(uses);
  const configured = await source.hasAny(dir, CONVENTIONS[action].files);
  if (action === 'lint') return configured || uses('eslint') ? 'eslint .' : undefined;
  if (action === 'format_check') return configured || uses('prettier') ? 'prettier --check .' : undefined;
  if (!configured) return undefined;
  // Without --build, a tsconfig that only refers to others checks nothing and passes.
  return /"references"\s*:\s*\[\s*[^\s\]]/.test((await source.text(dir, 'tsconfig.json')) ?? '')
    ? 'tsc --build'
    : 'tsc --noEmit';
}

async function managerOf({ source, dir }: Place): Promise<string> {
  for (const folder of upwards(dir)) {
    const { packageManager } = await manifestOf({ source, dir: folder });
    const [named] = /^(npm|pnpm|yarn)(?=@)/.exec(String(packageManager)) ?? [];
    if (named) return named;
    if (await source.hasAny(folder, ['pnpm-lock.yaml', 'pnpm-workspace.yaml'])) return 'pnpm';
    if (await source.hasAny(folder, ['yarn.lock'])) return 'yarn';
    if (await source.hasAny(folder, ['package-lock.json'])) return 'npm';
  }
  return 'npm';
}
