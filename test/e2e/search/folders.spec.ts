import { beforeAll, describe, expect, test } from '@jest/globals';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';

const TREE = { '.gitignore': '*.out\n', 'sub/a.txt': 'WORD\n', 'sub/a.out': 'WORD\n', 'sub/a.tmp': 'WORD\n' };

let server;
const inProject = (id) => server.caller.with({ project: `agent:workstation:${id}` });

function nestedIn(outer) {
  writeFiles(join(outer, 'inner'), TREE);
  return join(outer, 'inner');
}

beforeAll(async () => {
  const app = repository({
    '.gitignore': 'dist/\n.env\n',
    '.github/workflows/ci.yml': '',
    'README.md': '',
    'package.json': '{}',
    'packages/api/pyproject.toml': '',
    'packages/api/README.md': '',
    'packages/api/src/deep/main.py': '',
    'test/a.spec.js': '',
  });
  writeFiles(app, { 'dist/package.json': '', '.env': '', '.ENV': '', 'test/a.pem': '', 'test/internal/x': '' });
  mkdirSync(join(app, 'empty'));
  symlinkSync(folder({ 'Cargo.toml': '' }), join(app, 'out'));
  const wide = folder(Object.fromEntries(Array.from({ length: 450 }, (_, at) => [`${'n'.repeat(100)}${at}`, ''])));
  server = await startServer();
  const folders = {
    app,
    wide,
    plain: folder(TREE),
    stray: nestedIn(folder({ '.gitignore': '*.txt\n' })),
    dotfiles: nestedIn(repository({ '.gitignore': '*\n' })),
    monorepo: nestedIn(repository({ '.gitignore': '*.tmp\n' })),
  };
  await startRunner(server.url, folders, { secrets: { hide: ['internal/'] } });
});

test.each([
  ['plain', ['sub/a.tmp', 'sub/a.txt']],
  ['stray', ['sub/a.tmp', 'sub/a.txt']],
  ['dotfiles', ['sub/a.tmp', 'sub/a.txt']],
  ['monorepo', ['sub/a.txt']],
])('a %s folder follows its own ignore rules, and outer ones only as part of a repository', async (id, expected) => {
  for (const path of ['', 'sub']) {
    const { matches } = await inProject(id).ok('search_project_text', { pattern: 'WORD', path });
    expect(matches.map((match) => match.path)).toEqual(expected);
  }
});

describe('list_project_files', () => {
  test('lists one folder without .git or secrets', async () => {
    expect(await inProject('app').ok('list_project_files')).toEqual({
      entries: [
        { path: '.github', kind: 'dir' },
        { path: '.gitignore', kind: 'file' },
        { path: 'README.md', kind: 'file' },
        { path: 'dist', kind: 'dir' },
        { path: 'empty', kind: 'dir' },
        { path: 'out', kind: 'symlink' },
        { path: 'package.json', kind: 'file' },
        { path: 'packages', kind: 'dir' },
        { path: 'test', kind: 'dir' },
      ],
    });
    expect(await inProject('app').ok('list_project_files', { path: './test/' })).toEqual({
      entries: [{ path: 'test/a.spec.js', kind: 'file' }],
    });
    expect(await inProject('app').ok('list_project_files', { path: 'empty' })).toEqual({ entries: [] });
  });

  test('pages through a wide folder within the budget', async () => {
    const seen = [];
    for (let next = { limit: 500 }; next;) {
      const page = await inProject('wide').ok('list_project_files', next);
      expect(JSON.stringify(page).length).toBeLessThanOrEqual(24 * 1024);
      seen.push(...page.entries.map(({ path }) => path));
      next = page.suggested_call?.arguments;
    }
    expect(seen).toHaveLength(450);
    expect(new Set(seen).size).toBe(450);
  });
});

describe('project_overview', () => {
  test('maps a project by its names', async () => {
    expect(await inProject('app').ok('read_project_overview')).toEqual({
      file_count: 8,
      project_types: ['node', 'python'],
      manifests: ['package.json', 'packages/api/pyproject.toml'],
      key_files: ['README.md', '.github/workflows/ci.yml', 'packages/api/README.md'],
      roots: { source: ['packages'], tests: ['test'] },
      top_level: [
        { path: '.github', kind: 'dir', files: 1 },
        { path: 'packages', kind: 'dir', files: 3 },
        { path: 'test', kind: 'dir', files: 1 },
        { path: '.gitignore', kind: 'file' },
        { path: 'README.md', kind: 'file' },
        { path: 'package.json', kind: 'file' },
      ],
      subfolders: [
        { path: '.github/workflows', files: 1 },
        { path: 'packages/api', files: 3 },
      ],
      suggested_next_reads: ['README.md', 'package.json'],
      note: 'Ignored: dist.',
    });
  });

  test('maps a subfolder', async () => {
    expect(await inProject('app').ok('project_overview', { path: 'packages/api', max_depth: 1 })).toMatchObject({
      file_count: 3,
      project_types: ['python'],
      roots: { source: ['packages/api/src'] },
    });
  });

  test('says when it leaves entries out', async () => {
    const overview = await inProject('wide').ok('project_overview', { limit: 500 });
    expect(overview).toMatchObject({ file_count: 450, truncated: true });
    expect(JSON.stringify(overview).length).toBeLessThanOrEqual(24 * 1024);
  });
});

describe.each(['list_project_files', 'project_overview'])('%s', (tool) => {
  test.each([
    ['out', 'invalid_path'],
    ['.git', 'sensitive_path'],
    ['test/internal', 'sensitive_path'],
    ['README.md', 'not_directory'],
    ['nowhere', 'not_found'],
  ])('refuses %s', async (path, kind) => {
    expect((await inProject('app').fails(tool, { path })).error_kind).toBe(kind);
  });
});

test('the three tools keep to their share of the catalogue', async () => {
  const { tools } = (await server.caller.rpc('tools/list')).body.result;
  const bytes = (name) => Buffer.byteLength(JSON.stringify(tools.find((tool) => tool.name === name)));
  expect(bytes('search_project_texts')).toBeLessThanOrEqual(1150);
  expect(bytes('list_project_files')).toBeLessThanOrEqual(450);
  expect(bytes('project_overview')).toBeLessThanOrEqual(450);
});
