import { describe, expect, test } from '@jest/globals';
import { folder } from '../../../../../test/support/folders.js';
import { ListedSource } from '../../../../../test/support/listed-source.js';
import { node } from './node.js';
import { reachedBy } from './reached-by.js';

const json = JSON.stringify;
const at = (files: Record<string, string>, dir = '.') => ({ source: new ListedSource(files), dir });

test('dependencies of every kind are given by their own names', async () => {
  const manifest = {
    dependencies: { plain: '^1', star: 'workspace:*', one: 'npm:@x/real@^1', two: 'workspace:@x/member@*' },
    devDependencies: { three: 'file:../b', bare: 'npm:unversioned' },
    peerDependencies: { peer: 'workspace:^1.0.0', plain: '*' },
    optionalDependencies: { four: 'workspace:../c', lost: 'link:../nowhere' },
  };
  const files = {
    'a/package.json': json(manifest),
    'b/package.json': '{"name":"b"}',
    'c/package.json': '{"name":"c"}',
  };
  expect((await node.dependencies(at(files, 'a'))).join(' ')).toBe(
    'plain star @x/real @x/member b unversioned peer c lost',
  );
});

test.each([
  [{ 'bun.lockb': '' }, 'bun test'],
  [{ 'bunfig.toml': '' }, 'bun test'],
  [{ 'package.json': json({ packageManager: 'bun@1.3.0', scripts: { test: 'x' } }) }, 'bun run test'],
  [{ 'package.json': json({ devDependencies: { mocha: '*' } }) }, 'mocha'],
])('with %j the tests run by %s', async (files, command) => {
  const place = at({ 'package.json': '{}', 'a.test.ts': '', ...files });
  const step = { ...place, root: '/p', request: { action: 'test' }, targets: [], siblings: [] };
  expect(await node.invocation(step)).toMatchObject({ command });
});

describe('the builds', () => {
  const built = { main: 'dist/index', scripts: { build: 'tsc' } };
  async function builds(own: object, files: Record<string, string>, onDisk: string[], sibling: object = built) {
    const source = new ListedSource({
      'a/package.json': json({ name: 'a', ...own }),
      'b/package.json': json(sibling),
      ...files,
    });
    const root = folder({ ...files, ...Object.fromEntries(onDisk.map((path) => [path, ''])) });
    return (await node.builds({ source, dir: 'a', root, siblings: [{ source, dir: 'b' }] })).map(({ dir }) => dir);
  }
  const testing = (text: string) => ({ 'a/test/a.js': text });
  const scripts = (more: object) => ({ ...built, scripts: { build: 'tsc', ...more } });

  test("include a sibling's if its entry point is on disk and not in the source", async () => {
    expect(await builds({}, {}, ['b/dist/index.js'])).toEqual(['b']);
    expect(await builds({}, {}, ['b/out/x.js'], { ...built, exports: { './*': { import: './out/*.js' } } })).toEqual([
      'b',
    ]);
    expect(await builds({}, {}, [])).toEqual([]);
    expect(await builds({}, { 'b/dist/index.js': '' }, [])).toEqual([]);
  });

  test.each([
    ['import it by name', built, testing(`import a from 'a/sub';`), true],
    ['import its folder', built, testing(`require('..')`), true],
    ['import its output', built, testing(`require('../dist/index.js')`), true],
    ['are run from its output', scripts({ test: 'node --test dist' }), {}, true],
    ['import its source', built, testing(`require('../src/a.js'); it('fills the dist folder')`), false],
    ['call the build first', scripts({ pretest: 'npm run build', test: 'mocha dist' }), {}, false],
    ['run the same command first', scripts({ test: 'tsc && mocha dist' }), {}, false],
  ])("with tests that %s, include the package's own or not", async (_, own, files, isNeeded) => {
    expect(await builds(own, files, ['a/dist/index.js', 'b/dist/index.js'])).toEqual(isNeeded ? ['b', 'a'] : ['b']);
  });
});

test("a definition holds Wireit's commands, and neither tests nor C sources", async () => {
  const files = {
    'package.json': json({
      scripts: { test: 'wireit' },
      wireit: { test: { command: 'make', dependencies: ['gen'] }, gen: { command: 'x' } },
    }),
    Makefile: 'test: src/a.c src/a.hpp\n\tsh ci.sh tests/run.sh ./test',
    ...Object.fromEntries(['src/a.c', 'src/a.hpp', 'ci.sh', 'tests/run.sh', 'test.js'].map((path) => [path, ''])),
  };
  expect(Object.keys(await reachedBy(at(files), 'npm test')).sort()).toEqual([
    '"wireit.gen" in package.json',
    '"wireit.test" in package.json',
    'Makefile',
    'ci.sh',
    'script "test" in package.json',
  ]);
});
