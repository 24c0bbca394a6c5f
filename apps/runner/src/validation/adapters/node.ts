import type { Action } from '@farhand/protocol';
import { join, posix } from 'node:path';
import type { Invocation } from '../driver/plan.js';
import { upwards } from '../source.js';
import { type Adapter, type Place, type StepRequest, strings, unsupported } from './adapter.js';
import { buildsFor } from './node-builds.js';
import { CHECK_ENV, managerOf, scriptRun } from './node-manager.js';
import { dependenciesOf, manifestOf } from './node-manifest.js';
import { reachedBy } from './reached-by.js';

const variants = (...stems: string[]): string[] =>
  stems.flatMap((stem) => ['js', 'mjs', 'cjs', 'ts', 'mts', 'cts', 'json'].map((type) => `${stem}.${type}`));

/** For each action: the scripts that stand for it, best first, and the files and manifest keys that configure it. */
const CONVENTIONS: Record<Action, { scripts: string[]; files: string[]; keys: string[] }> = {
  test: {
    scripts: ['test'],
    files: [
      ...variants('jest.config', 'vitest.config', 'vitest.workspace', 'vite.config', '.mocharc', 'ava.config'),
      ...['.mocharc.yml', '.mocharc.yaml', '.mocharc.jsonc', 'node.config.json', 'bunfig.toml'],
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

const BUN_TEST_FILE = /[._](test|spec)\.[cm]?[jt]sx?$/;

export const node: Adapter = {
  name: 'node',
  manifests: ['package.json', 'pnpm-workspace.yaml'],
  sources: /\.([cm]?[jt]sx?|vue|svelte)$/,
  shared: [
    'package.json',
    'package-lock.json',
    'pnpm-lock.yaml',
    'pnpm-workspace.yaml',
    'yarn.lock',
    'bun.lock',
    'bun.lockb',
  ],

  packageName: async (place) => (await manifestOf(place)).name,

  async memberGlobs(place) {
    const { workspaces } = await manifestOf(place);
    const pnpm = await place.source.text(place.dir, 'pnpm-workspace.yaml');
    if (pnpm === undefined) return strings(Array.isArray(workspaces) ? workspaces : workspaces?.packages);
    const { parseDocument } = await import('yaml');
    const document = parseDocument(pnpm);
    return document.errors.length > 0 ? [] : strings((document.toJS() as { packages?: unknown } | null)?.packages);
  },

  has: async (place, action) => ((await scriptFor(place, action)) ?? (await toolFor(place, action))) !== undefined,

  dependencies: async (place) => [...new Set((await dependenciesOf(place)).map(({ name }) => name))],

  builds: buildsFor,

  async delegates(place, action) {
    const script = await scriptFor(place, action);
    return /\b(turbo|lerna|nx|workspaces)\b| (-ws|--recursive)\b|\bpnpm\b.* -r\b|\bbun\b.* (--filter|-F)\b/.test(
      script?.text ?? '',
    );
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
      env: CHECK_ENV,
      ...((request.action === 'test' || request.action === 'check') && { links: await linksOf(step) }),
      selection: { filter: request.filter, targets },
    };
    const script = await scriptFor(step, request.action);
    if (script) {
      const run = await scriptRun(step, script.name);
      return { ...common, ...run, command: run.argv.join(' ') };
    }
    const tool = await toolFor(step, request.action);
    if (!tool) {
      throw unsupported(
        `${posix.join(dir, 'package.json')} has no "${CONVENTIONS[request.action].scripts[0] ?? ''}" script, and no tool for ${request.action} is set up.`,
        'Add that script, or declare the check in .farhand/checks.toml.',
      );
    }
    const bins = upwards(dir).map((folder) => join(root, folder, 'node_modules', '.bin'));
    const buildInfo = tool === 'tsc --noEmit' ? ['--incremental', '--tsBuildInfoFile', '{reports}/tsbuildinfo'] : [];
    return { ...common, argv: [...tool.split(' '), ...buildInfo], command: tool, bins };
  },
};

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
  if (action === 'test')
    return ['vitest', 'jest', 'mocha'].find(uses) ?? ((await hasBunTests(place)) ? 'bun test' : undefined);
  const configured = await source.hasAny(dir, CONVENTIONS[action].files);
  if (action === 'lint') return configured || uses('eslint') ? 'eslint .' : undefined;
  if (action === 'format_check') return configured || uses('prettier') ? 'prettier --check .' : undefined;
  if (!configured) return undefined;
  // Without --build, a tsconfig that only refers to others checks nothing and passes.
  return /"references"\s*:\s*\[\s*[^\s\]]/.test((await source.text(dir, 'tsconfig.json')) ?? '')
    ? 'tsc --build'
    : 'tsc --noEmit';
}

/** Bun is no dependency, and would run a workspace's members without their own settings. */
async function hasBunTests(place: Place): Promise<boolean> {
  if ((await managerOf(place)) !== 'bun') return false;
  const paths = await place.source.pathsUnder(place.dir);
  const members = (await manifestOf(place)).workspaces ? paths.filter((path) => path.endsWith('/package.json')) : [];
  const inner = members.map((path) => posix.dirname(path)).filter((dir) => dir !== place.dir);
  return paths.some((path) => BUN_TEST_FILE.test(path) && !inner.some((dir) => path.startsWith(`${dir}/`)));
}

/** The names under which the package's code reaches the project's other packages. */
async function linksOf(step: StepRequest): Promise<string[]> {
  const names = await Promise.all(step.siblings.map(async (sibling) => (await manifestOf(sibling)).name));
  const aliases = (await dependenciesOf(step)).filter(({ name }) => names.includes(name)).map(({ alias }) => alias);
  return [...new Set([...strings(names), ...aliases])];
}
