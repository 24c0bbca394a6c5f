import type { Action } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Invocation } from '../driver/plan.js';
import { upwards } from '../source.js';
import { type Adapter, type Place, strings, unsupported } from './adapter.js';
import { buildLeftovers, layoutOf, projectName, pyproject, requirements } from './python-project.js';

const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/;
const RUFF = { tool: 'ruff', files: ['ruff.toml', '.ruff.toml'] };
const TOOLS: Record<Action, { tool: string; files: string[] }> = {
  test: { tool: 'pytest', files: ['pytest.ini', '.pytest.ini', 'pytest.toml', '.pytest.toml'] },
  check: { tool: 'mypy', files: ['mypy.ini', '.mypy.ini'] },
  lint: RUFF,
  format_check: RUFF,
};

export const python: Adapter = {
  name: 'python',
  manifests: ['pyproject.toml', 'setup.py', 'setup.cfg', 'pytest.ini', 'tox.ini'],
  sources: /\.pyi?$/,
  shared: ['pyproject.toml', 'uv.lock'],

  packageName: projectName,
  dependencies: requirements,
  memberGlobs: async (place) => strings((await pyproject(place)).tool?.uv?.workspace?.members),

  async has(place, action) {
    if (action !== 'test') return Object.keys(await settings(place, action)).length > 0;
    return (await place.source.pathsUnder(place.dir)).some((path) => TEST_FILE.test(path));
  },

  async definition(place, action) {
    const { source, dir } = place;
    const found = await settings(place, action);
    // ruff takes each file's settings from the nearest folder that has some.
    if (TOOLS[action] === RUFF) Object.assign(found, await source.contentsUnder(dir, RUFF.files));
    if (action !== 'test') return found;
    // `python -m pytest` would run a module of that name in the package's folder.
    Object.assign(found, await source.contents(dir, ['pytest.py', 'pytest/__main__.py']));
    const conftests = (await source.pathsUnder(dir)).filter((path) => posix.basename(path) === 'conftest.py');
    const above = upwards(dir).map((folder) => posix.join(folder, 'conftest.py'));
    for (const [path, text] of Object.entries(await source.contents('.', [...conftests, ...above]))) {
      // Fixtures are test code. Hooks and plugins decide what runs and how it is reported.
      if (/\b(pytest_\w+|collect_ignore)/.test(text.replaceAll('pytest_asyncio', ''))) found[path] = text;
    }
    return found;
  },

  async invocation(step) {
    const { root, dir, request, targets } = step;
    const bins = upwards(dir)
      .flatMap((folder) => ['.venv', 'venv'].map((name) => join(root, folder, name, 'bin')))
      .filter((bin) => existsSync(bin));
    const env = {
      PYTHONDONTWRITEBYTECODE: '1',
      PYTEST_ADDOPTS: '',
      COVERAGE_FILE: '{reports}/coverage',
      RUFF_NO_CACHE: 'true',
    };
    const layout = await layoutOf(step, TOOLS[request.action].tool);
    const discard = layout.uv && (await buildLeftovers(step));
    const run = (format: Invocation['format'], command: string, ...flags: string[]): Invocation => ({
      format,
      command,
      argv: [...command.split(' '), ...flags],
      bins,
      env,
      python: layout,
      discard,
    });
    // ruff needs none of the project's dependencies, so any copy of it will do.
    const orFromPath = (own: Invocation): Invocation =>
      layout.uv ? { ...own, otherwise: { ...own, python: undefined } } : own;

    switch (request.action) {
      case 'lint':
        return orFromPath(run('ruff', 'ruff check', '--no-fix', '--no-fix-only', '--output-format=json-lines'));
      case 'format_check':
        return orFromPath({ ...run('ruff', 'ruff format --check'), env: { ...env, RUFF_OUTPUT_FORMAT: 'json-lines' } });
      case 'check': {
        const listsFiles = /("|\\n)(files|packages|modules)"?\s*[=:]/.test(
          JSON.stringify(await settings(step, 'check')),
        );
        // Its cache takes a file of the same size and time for the same file.
        return run('mypy', listsFiles ? 'mypy' : 'mypy .', '--output=json', '--cache-dir=/dev/null');
      }
      case 'test': {
        const { filter } = request;
        const selection = { filter, targets };
        const files = targets.map((target) => `./${target}`);
        const flags = ['--maxfail=0', '--continue-on-collection-errors', '-o', 'cache_dir={reports}/cache'];
        const pytest = run('pytest', 'python3 -m pytest', ...flags, ...(filter ? [keyword(filter)] : []), ...files);
        const unittest = { ...run('unittest', 'python3', filter ?? '', ...files), command: 'python3 -m unittest' };
        return {
          ...pytest,
          selection,
          otherwise: (await needsNoPytest(step)) ? { ...unittest, selection } : undefined,
        };
      }
    }
  },
};

/** Whether unittest would find and run all that pytest would. */
async function needsNoPytest(place: Place): Promise<boolean> {
  const { source, dir } = place;
  if (Object.keys(await settings(place, 'test')).length > 0) return false;
  const paths = await source.pathsUnder(dir);
  if (paths.some((path) => posix.basename(path) === 'conftest.py')) return false;
  const files = paths.filter((path) => TEST_FILE.test(path));
  for (const path of files) {
    const text = (await source.text(path)) ?? '';
    if (/^\s*(import|from) pytest\b|^(async )?def test|^class Test\w*(\((object)?\))?:/m.test(text)) return false;
  }
  return files.length > 0;
}

/** Each place, in the package or above it, that configures the action's tool. */
async function settings({ source, dir }: Place, action: Action): Promise<Record<string, unknown>> {
  const { tool, files } = TOOLS[action];
  const found: Record<string, unknown> = {};
  for (const folder of upwards(dir)) {
    Object.assign(found, await source.contents(folder, files));
    const table = (await pyproject({ source, dir: folder })).tool?.[tool];
    if (table) found[`[tool.${tool}] in ${posix.join(folder, 'pyproject.toml')}`] = table;
    for (const [path, text] of Object.entries(await source.contents(folder, ['setup.cfg', 'tox.ini']))) {
      const sections = text.split(/^(?=\[)/m).filter((section) => new RegExp(`^\\[(tool:)?${tool}\\b`).test(section));
      if (sections.length > 0) found[`[${tool}] in ${path}`] = sections.map((section) => section.trim());
    }
  }
  return found;
}

/** `-k` takes an expression, and has no way to quote. */
function keyword(filter: string): string {
  if (/^[\p{L}\p{N}_:+.[\]\\/-]+$/u.test(filter) && !['and', 'or', 'not'].includes(filter)) return `-k=${filter}`;
  throw unsupported(
    `pytest would read the filter ${JSON.stringify(filter)} as an expression.`,
    "Give one part of a test's name, without spaces or parentheses.",
  );
}
