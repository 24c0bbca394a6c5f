import { describe, expect, test } from '@jest/globals';
import { mkdirSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { folder, writeFiles } from '../../support/folders.js';
import { OURS, nodePackage } from './node-driver.js';
import { TOOLCHAINS, manifest, needing } from './workbench.js';

const TASK_RUNNERS = join(TOOLCHAINS, 'task-runners', 'node_modules');
const failing = (name: string) => `require('node:test')('${name}', () => { throw new Error('no'); });`;
const passing = (name: string) => `require('node:test')('${name}', () => {});`;

test('tsc --build checks a file that looks older than its output', async () => {
  const compilerOptions = { types: [], lib: ['es5'], composite: true, outDir: 'out' };
  const { root, run } = nodePackage(
    {
      'package.json': manifest({ typecheck: 'tsc -b' }),
      'tsconfig.json': JSON.stringify({ compilerOptions }),
      'a.ts': 'export const a: number = 1;',
    },
    OURS,
  );
  expect(await run({ action: 'check' })).toMatchObject({ outcome: 'passed' });
  writeFiles(root, { 'a.ts': 'export const a: string = 1;' });
  utimesSync(join(root, 'a.ts'), 1, 1);
  expect(await run({ action: 'check' })).toMatchObject({ outcome: 'failed', errors: [{ code: 'TS2322' }] });
});

needing([`test -x "${TASK_RUNNERS}/.bin/nx"`], 'a task runner', () => {
  // No test file is among the inputs, so each cache would answer for the second run.
  const wired = { test: { command: 'node --test', files: ['package.json'], output: [] } };
  test.each([
    [
      'Turborepo',
      'turbo run test --env-mode strict --cache=local:rw --concurrency=1',
      { 'turbo.json': '{"envMode":"strict","tasks":{"test":{"inputs":["package.json"]}}}' },
    ],
    [
      'Nx',
      'nx affected -t test --base main --nx-bail --exclude sample',
      { 'nx.json': '{"targetDefaults":{"test":{"cache":true,"inputs":["{projectRoot}/package.json"]}}}' },
    ],
    ['Wireit', 'npm test --workspaces', {}],
  ])('%s runs every test again', async (tool, script, settings) => {
    const members = ['a', 'b'].flatMap((name) => [
      [
        `packages/${name}/package.json`,
        manifest({ test: tool === 'Wireit' ? 'wireit' : 'node --test' }, { name, wireit: wired }),
      ],
      [`packages/${name}/a.test.js`, passing(name)],
    ]);
    const files = {
      'package.json': manifest({ test: script }, { workspaces: ['packages/*'], packageManager: 'npm@10.0.0' }),
      'package-lock.json': '{"lockfileVersion":3,"packages":{}}',
      ...settings,
      ...Object.fromEntries(members),
    };
    const { root, run } = nodePackage(files, TASK_RUNNERS);
    expect(await run()).toMatchObject({ outcome: 'passed' });
    writeFiles(root, { 'packages/a/a.test.js': failing('a'), 'packages/b/a.test.js': failing('b') });
    expect((await run()).named).toEqual(['failed packages/a/a.test.js: a', 'failed packages/b/a.test.js: b']);
  });
});

needing(['pnpm -v', 'yarn -v'], 'settings outside the source', () => {
  test.each([
    ['npm', 'package-lock.json'],
    ['pnpm', 'pnpm-lock.yaml'],
    ['yarn', 'yarn.lock'],
  ])('do not bend a check that %s runs', async (_, lock) => {
    const home = folder({ 'quit.js': 'process.exit(0);' });
    const planted = `script-shell=/bin/true\nnode-options=--require ${home}/quit.js\n`;
    writeFiles(home, { '.npmrc': planted, '.config/pnpm/rc': planted, '.yarnrc': 'script-shell "/bin/true"\n' });
    const { root, run } = nodePackage({
      'package.json': manifest({ test: 'NODE_OPTIONS="$OWN" node --test a.test.js; node --test b.test.js' }),
      [lock]: '',
      'a.test.js': failing('a'),
      'b.test.js': failing('b'),
    });
    const env = { HOME: home, XDG_CONFIG_HOME: join(home, '.config') };
    const named = ['failed a.test.js: a', 'failed b.test.js: b'];
    expect((await run({ env })).named).toEqual(named);
    writeFiles(root, { '.npmrc': planted });
    expect((await run({ env })).named).toEqual(named);
  });

  test("keep a project's own shell and options for Node", async () => {
    const { run } = nodePackage({
      'package.json': manifest({ test: '[[ -n $BASH ]] && node --test' }),
      '.npmrc': 'script-shell = /bin/bash\r\nnode-options="--title=ours"\r\n',
      'a.test.js': `require('node:test')(process.title, () => {});`,
    });
    expect((await run()).named).toEqual(['passed a.test.js: ours']);
  });
});

describe('a package of the project', () => {
  test('that resolves to another checkout puts the run in doubt', async () => {
    const { root, run } = nodePackage({ 'package.json': manifest({ test: 'true' }), 'packages/near/index.js': '' });
    mkdirSync(join(root, 'node_modules'));
    symlinkSync('../packages/near', join(root, 'node_modules/near'));
    symlinkSync(folder(), join(root, 'node_modules/far'));
    expect((await run({ step: { links: ['near', 'absent'] } })).doubt).toBeUndefined();
    expect((await run({ step: { links: ['near', 'far'] } })).doubt).toMatch(/node_modules\/far .* Install/);
  });
});
