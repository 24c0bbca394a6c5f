import { checkLabel } from '@farhand/protocol';
import { describe, expect, test } from '@jest/globals';
import { findNeeds } from './needs.js';
import { Source } from './source.js';

type Files = Record<string, string | undefined>;

class Listed extends Source {
  constructor(private readonly files: Files) {
    super();
  }
  protected async bytes(path: string) {
    return this.files[path] === undefined ? undefined : Buffer.from(this.files[path]);
  }
  protected async list() {
    return Object.keys(this.files).filter((path) => this.files[path] !== undefined);
  }
}

async function after(opening: Files, changes: Files, ran = [], role = 'code') {
  const roles = new Map(Object.keys(changes).map((path) => [path, role]));
  const needs = await findNeeds(new Listed(opening), new Listed({ ...opening, ...changes }), roles, ran);
  const labels = (isImplied) =>
    needs.needed.filter((need) => need.isImplied === isImplied).map(({ check }) => checkLabel(check));
  return { ...needs, needed: labels(false), implied: labels(true), changed: [...needs.changed.keys()] };
}

const pkg = (scripts: object = { test: 'jest' }, rest = {}) => JSON.stringify({ scripts, ...rest });
const CHECKS = '.farhand/checks.toml';

describe('the needed checks', () => {
  const monorepo = {
    'package.json': pkg({}, { workspaces: ['web/*'] }),
    'web/a/package.json': pkg(),
    'web/a/test/fixtures/broken/package.json': pkg(),
    'web/b/package.json': pkg(),
    'web/untested/package.json': pkg({}),
    'api/pyproject.toml': '',
    'api/tests/test_a.py': '',
    'cli/go.mod': 'module cli',
    'cli/a_test.go': '',
    'core/Cargo.toml': '[package]\nname = "core"',
  };

  test.each([
    ['web/a/src/x.ts', ['test web/a (node)']],
    ['web/a/test/fixtures/broken/x.js', ['test web/a (node)']],
    ['web/b/data.json', ['test web/b (node)']],
    ['package-lock.json', ['test web/a (node)', 'test web/b (node)']],
    ['api/x.py', ['test api (python)']],
    ['cli/sub/x.go', ['test cli (go)']],
    ['core/src/lib.rs', ['test core (rust)']],
  ])('for %s are %j', async (path, needed) => {
    expect(await after(monorepo, { [path]: 'x' })).toMatchObject({ needed, uncovered: [], changed: [] });
  });

  test.each(['web/untested/x.js', 'web/a/tool.py', 'web/a/Main.java', 'data.csv'])('do not cover %s', async (path) => {
    expect(await after(monorepo, { [path]: 'x' })).toMatchObject({ needed: [], uncovered: [path] });
  });

  test('are none when nothing changed', async () => {
    expect(await after(monorepo, {})).toEqual({ needed: [], implied: [], gone: [], changed: [], uncovered: [] });
  });

  test('are each named once, for all the changes together', async () => {
    const changes = { 'web/a/x.js': '', 'web/a/y.ts': '', 'web/a/z.py': '', 'api/x.py': '' };
    expect(await after(monorepo, changes)).toMatchObject({
      needed: ['test web/a (node)', 'test api (python)'],
      uncovered: ['web/a/z.py'],
    });
  });

  test('tell a shared file from its neighbours of the same type', async () => {
    expect(await after(monorepo, { 'data.json': '', 'package-lock.json': '' })).toMatchObject({
      needed: ['test web/a (node)', 'test web/b (node)'],
      uncovered: ['data.json'],
    });
  });

  test('cover a file that was deleted', async () => {
    const files = { ...monorepo, 'web/b/x.js': '' };
    expect((await after(files, { 'web/b/x.js': undefined })).needed).toEqual(['test web/b (node)']);
  });

  test('include the package that a new manifest takes a file away from', async () => {
    const changes = { 'sub/package.json': pkg({ test: 'true' }), 'sub/x.js': '' };
    expect((await after({ 'package.json': pkg() }, changes)).needed).toEqual(['test (node)', 'test sub (node)']);
  });

  test('leave out a check that the session removed, which is named as gone', async () => {
    expect(await after({ 'package.json': pkg() }, { 'package.json': pkg({}) })).toMatchObject({
      needed: [],
      gone: [{ action: 'test', adapter: 'node', dir: '.' }],
    });
  });

  test.each(['README.md', '.github/workflows/ci.yml', '.gitignore'])('are not missed for %s', async (path) => {
    expect(await after(monorepo, { [path]: 'x' })).toMatchObject({ needed: [], uncovered: [] });
  });

  test("are those of the package around a deleted file or the repository's own tooling, whatever its language", async () => {
    const project = { 'package.json': pkg(), 'old.py': '' };
    for (const changes of [{ 'old.py': undefined }, { 'docs/conf.py': '' }, { '.github/release.py': '' }])
      expect(await after(project, changes)).toMatchObject({ needed: ['test (node)'], uncovered: [] });
  });

  test('are none for prose, unless a declared check names it', async () => {
    const checks = 'required = ["test", "links"]\n[checks.links]\ncommand = "true"\npaths = ["docs/"]';
    const project = { 'package.json': pkg({ test: 'jest', lint: 'eslint .' }), [CHECKS]: checks };
    expect(await after(project, { 'README.md': '' }, [], 'prose')).toMatchObject({ needed: [], implied: [] });
    expect(await after(project, { 'docs/a.md': '' }, [], 'prose')).toMatchObject({ needed: ['links'] });
  });

  test("imply the project's own type check and lint, unless it lists what is required", async () => {
    const project = { 'package.json': pkg({ test: 'jest', lint: 'eslint .' }), 'tsconfig.json': '{}' };
    expect((await after(project, { 'a.ts': '' })).implied).toEqual(['check (node)', 'lint (node)']);
    expect((await after({ ...project, [CHECKS]: 'required = ["test"]' }, { 'a.ts': '' })).implied).toEqual([]);
    expect((await after(monorepo, { 'cli/a.go': '', 'core/src/lib.rs': '' })).implied).toEqual([]);
  });

  describe('of dependents', () => {
    const chain = {
      'package.json': pkg({}, { workspaces: ['*'] }),
      'core/package.json': pkg(undefined, { name: 'core' }),
      'plain/package.json': pkg({}, { name: 'plain' }),
      'till/package.json': pkg(undefined, { name: 'till', dependencies: { core: '*', plain: '*' } }),
      'shop/package.json': pkg(undefined, { name: 'shop', devDependencies: { till: 'workspace:*' } }),
    };

    test('follow the whole chain, but not from a test file', async () => {
      expect((await after(chain, { 'core/a.js': '' })).implied.sort()).toEqual([
        'test shop (node)',
        'test till (node)',
      ]);
      expect((await after(chain, { 'core/a.test.js': '' })).implied).toEqual([]);
    });

    test('do not answer for a file in another language', async () => {
      expect(await after(chain, { 'core/a.py': '' })).toMatchObject({ needed: [], uncovered: ['core/a.py'] });
    });

    test('stand for a package that has no tests', async () => {
      const { needed, uncovered } = await after(chain, { 'plain/a.js': '' });
      expect([needed.sort(), uncovered]).toEqual([['test shop (node)', 'test till (node)'], []]);
    });
  });

  test('include a check that the session declares for what nothing covered, which a person must judge', async () => {
    expect(await after({}, { 'a.rb': '', [CHECKS]: '[checks.test]\ncommand = "rake"' })).toMatchObject({
      needed: ['test'],
      uncovered: [],
      changed: expect.arrayContaining([CHECKS]),
    });
  });

  test.each([
    ['nothing required', 'required = []', 'a.js', [], ['a.js']],
    ['two actions required', 'required = ["test", "lint"]', 'a.js', ['test (node)', 'lint (node)'], []],
    ['an action that the package lacks', 'required = ["format_check"]', 'a.js', [], ['a.js']],
    ['a check in the place of an action', '[checks.test]\ncommand = "make"', 'Main.java', ['test'], []],
    ['a check in the place of an adapter', '[checks.test]\ncommand = "make"', 'a.js', ['test'], []],
    ['a check that is not required', '[checks.e2e]\ncommand = "make"', 'a.js', ['test (node)'], []],
    ['a check for other paths', '[checks.test]\ncommand = "make"\npaths = ["db/"]', 'a.js', [], ['a.js']],
    ['an ignored folder', 'ignore = ["docs/"]', 'docs/a.js', [], []],
    ['an ignored folder in another case', 'ignore = ["docs/"]', 'Docs/a.js', ['test (node)'], []],
    ['an ignored name in another Unicode form', 'ignore = ["\u00e9.js"]', 'e\u0301.js', [], []],
  ])("follow the project's file with %s", async (_, file, path, needed, uncovered) => {
    const files = { 'package.json': pkg({ test: 'jest', lint: 'eslint .' }), [CHECKS]: file };
    expect(await after(files, { [path]: '' })).toMatchObject({ needed, uncovered, changed: [] });
  });

  test('are those of the enclosing package when a member has no tests', async () => {
    const files = { 'package.json': pkg(), 'a/package.json': pkg({}) };
    expect((await after(files, { 'a/x.js': '' })).needed).toEqual(['test (node)']);
  });

  test('are not those of an enclosing package whose check never enters the member', async () => {
    const go = { 'go.mod': '', 'a_test.go': '', 'inner/go.mod': '' };
    expect((await after(go, { 'inner/x.go': '' })).uncovered).toEqual(['inner/x.go']);
    const node = { 'package.json': pkg({ test: 'pnpm -r test' }), 'a/package.json': pkg({}) };
    expect((await after(node, { 'a/x.js': '' })).uncovered).toEqual(['a/x.js']);
  });

  test('leave behind a package that the session made and removed', async () => {
    const ran = [{ action: 'test', adapter: 'node', dir: 'tried' }];
    expect(await after({ 'package.json': pkg() }, {}, ran)).toMatchObject({ gone: ran, changed: [] });
  });

  test('keep a check that ran in a package which is not set up for it', async () => {
    const ran = [{ action: 'lint', adapter: 'node', dir: '.' }];
    expect(await after({ 'package.json': pkg() }, {}, ran)).toMatchObject({ needed: [], gone: [], changed: [] });
  });

  test('include pytest for Python that has no manifest', async () => {
    expect((await after({ 'test_calc.py': '' }, { 'calc.py': '' })).needed).toEqual(['test (python)']);
    expect((await after({}, { 'calc.py': '' })).uncovered).toEqual(['calc.py']);
  });

  test("follow the project's file as it was at the opening", async () => {
    const file = `\ufeffrequired = ["lint", "e2e"]\r\nignore = ["*.md"]\r\n\r\n[checks.e2e]\r\ncommand = "make e2e"\r\npaths = ["db/"]\r\n`;
    const files = { 'package.json': pkg({ test: 'jest', lint: 'eslint .' }), [CHECKS]: file };
    expect(await after(files, { 'a.md': '' })).toMatchObject({ needed: [], uncovered: [] });
    expect((await after(files, { 'db/a.sql': '' })).needed).toEqual(['lint (node)', 'e2e']);
    expect(await after(files, { 'a.js': '', [CHECKS]: 'required = []\nignore = ["*"]' })).toMatchObject({
      needed: ['lint (node)'],
      changed: [CHECKS],
    });
    expect((await after(files, { [CHECKS]: `${file.replaceAll('\r', '')}# a remark` })).changed).toEqual([]);
    expect((await after(files, { 'db/a.sql': '', Makefile: 'e2e:' })).changed).toEqual(['Makefile']);
  });

  test('are in doubt while a changed manifest is broken, which is named with its line', async () => {
    const { doubt } = await after({ 'package.json': pkg() }, { 'package.json': '{\n"scripts": {,}\n}' });
    expect(doubt).toMatch(/^package\.json, line 2: /);
  });

  test('are in doubt while that file is broken', async () => {
    expect((await after({ [CHECKS]: '\nrequired = 3' }, { 'a.js': '' })).doubt).toContain('line 2');
    expect((await after({ [CHECKS]: '\nrequired = 3' }, {})).doubt).toBeUndefined();
    expect(await after({}, { [CHECKS]: 'required = 3' })).toMatchObject({ changed: [CHECKS], uncovered: [] });
  });
});

describe('a check has changed', () => {
  const scripts = {
    test: 'npm run unit && run-s "e2e:*"',
    unit: 'sh bin/unit.sh',
    'e2e:a': 'node --test a.test.js',
    start: 'node .',
  };
  const node = { 'package.json': pkg(scripts), 'bin/unit.sh': 'jest -c ci.json', 'ci.json': '{}', 'a.test.js': '' };
  const python = { 'pyproject.toml': '[project]\nname = "a"', 'test_a.py': '', 'conftest.py': '' };
  const rust = { 'Cargo.toml': '[package]\nname = "a"' };
  const script = (name: string) => ({ 'package.json': pkg({ ...scripts, [name]: 'true' }) });

  test.each([
    [node, script('pretest'), 'script "pretest" in package.json'],
    [node, script('postunit'), 'script "postunit" in package.json'],
    [node, script('test'), 'script "test" in package.json'],
    [node, script('e2e:a'), 'script "e2e:a" in package.json'],
    [node, { 'bin/unit.sh': 'true' }, 'bin/unit.sh'],
    [{ 'a/package.json': pkg() }, { 'a/package.json': pkg({ test: 'true' }) }, 'script "test" in a/package.json'],
    [{ ...node, [CHECKS]: '[checks.test]\ncommand = "npx jest"' }, { 'jest.config.js': '' }, 'jest.config.js'],
    [node, { 'ci.json': '{"testMatch":[]}' }, 'ci.json'],
    [node, { 'jest.config.mjs': '' }, 'jest.config.mjs'],
    [node, { 'package.json': pkg(scripts, { jest: { roots: [] } }) }, '"jest" in package.json'],
    [node, { 'package.json': pkg({}) }, 'test (node), which is gone'],
    [node, { 'sub/package.json': pkg({ test: 'true' }) }, 'test sub (node), which is new'],
    [python, { 'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-k x"' }, '[tool.pytest] in pyproject.toml'],
    [python, { 'setup.cfg': '[tool:pytest]\naddopts = -k x' }, '[pytest] in setup.cfg'],
    [python, { 'sub/conftest.py': 'collect_ignore = ["a.py"]' }, 'sub/conftest.py'],
    [
      rust,
      { 'Cargo.toml': '[package]\nname = "a"\n[lib]\ntest = false' },
      'the targets or default features in Cargo.toml',
    ],
    [rust, { '.cargo/config.toml': '[target.x]\nrunner = "true"' }, '.cargo/config.toml'],
  ])('by edit %#', async (files, changes, named) => {
    expect((await after(files, changes)).changed).toContain(named);
  });

  test.each([
    [node, script('start')],
    [node, { 'a.test.js': 'more tests' }],
    [node, { 'package.json': pkg(scripts, { dependencies: { a: '1' } }) }],
    [node, { 'bin/unit.sh': '\ufeffjest -c ci.json' }],
    [python, { 'conftest.py': '@pytest.fixture\ndef a(): pass', 'pyproject.toml': '[project]\nname = "b"' }],
    [rust, { 'Cargo.toml': '[package]\nname = "a"\n[dependencies]\nb = "1"' }],
  ])('not by ordinary edit %#', async (files, changes) => {
    expect(await after(files, changes)).toMatchObject({ changed: [], needed: [expect.any(String)] });
  });

  const styled = { 'package.json': pkg({ lint: 'eslint .', 'format:check': 'prettier --check .' }) };
  const member = { 'Cargo.toml': '[workspace]', 'a/Cargo.toml': '[package]\nname = "a"\n[lints]\nworkspace = true' };
  const tasks = { [CHECKS]: '[checks.all]\ncommand = "just test && make test"' };

  test.each([
    ['Justfile', 'test:', tasks, { action: 'all' }],
    ['GNUmakefile', 'test:', tasks, { action: 'all' }],
    ['.prettierrc.yml', 'requirePragma: true', styled, { action: 'format_check', adapter: 'node' }],
    ['src/.prettierrc', 'requirePragma: true', styled, { action: 'format_check', adapter: 'node' }],
    ['src/.eslintrc.yaml', 'root: true', styled, { action: 'lint', adapter: 'node' }],
    ['src/ruff.toml', 'lint.select = []', { ...python, 'ruff.toml': '' }, { action: 'lint', adapter: 'python' }],
    ['Cargo.toml', '[workspace.lints.clippy]\nall = "allow"', member, { action: 'lint', adapter: 'rust', dir: 'a' }],
  ])('by the settings in %s', async (path, text, files, check) => {
    const { changed } = await after(files, { [path]: text }, [{ dir: '.', ...check }]);
    expect(changed).toContainEqual(expect.stringContaining(path));
  });

  test('if it was run, although it is not needed', async () => {
    const lint = { action: 'lint', adapter: 'node', dir: '.' };
    const changes = { 'package.json': pkg({ test: 'jest', lint: 'true' }) };
    const files = { 'package.json': pkg({ test: 'jest', lint: 'eslint .' }), [CHECKS]: 'required = ["test"]' };
    expect((await after(files, changes)).changed).toEqual([]);
    expect((await after(files, changes, [lint])).changed).toEqual(['script "lint" in package.json']);
  });
});
