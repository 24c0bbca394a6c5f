import { expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Caller } from '../../support/caller.js';
import { folder } from '../../support/folders.js';
import { startFarhand } from '../../support/processes.js';

test('npx in a checkout runs the command without building it again, and an install builds it and tries SQLite', () => {
  const { name, version, bin, scripts } = JSON.parse(readFileSync('package.json', 'utf8'));
  const cwd = folder({
    'package.json': JSON.stringify({
      name,
      version,
      bin,
      scripts: { prepare: scripts.prepare, build: 'echo built >> log' },
    }),
    'scripts/prepare.mjs': readFileSync('scripts/prepare.mjs'),
    // Like a machine with no compiler, it cannot install SQLite, which must not fail the install.
    [bin.farhand]: `#!/usr/bin/env node
      require('node:fs').appendFileSync('log', process.argv[2] + '\\n');
      process.exitCode = process.argv[2] === 'install-sqlite' ? 78 : 0;`,
  });
  const npm = (...args) =>
    execFileSync('npm', ['--offline', '--no-audit', '--cache', folder(), ...args], { cwd, stdio: 'pipe' });
  npm('install');
  npm('exec', 'farhand', 'share');
  expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('built\ninstall-sqlite\nshare\n');

  // As for a Git URL, npm would build here without the development packages.
  expect(() => npm('install', '--global', '--prefix', folder(), '--install-links', '.')).toThrow(/Run: npm pack /);
});

test('npm 12 is told of each install script, and may run only that of sqlite3', () => {
  const { allowScripts } = JSON.parse(readFileSync('package.json', 'utf8'));
  const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'));
  const scripted = Object.keys(packages)
    .filter((path) => packages[path].hasInstallScript)
    .map((path) => path.split('node_modules/').at(-1));
  expect(allowScripts).toEqual(Object.fromEntries(scripted.map((name) => [name, name === 'sqlite3'])));
  // npm 10 and 11 run it unasked, and go on after its failure only if the package is optional.
  expect(packages['node_modules/sqlite3'].optional).toBe(true);
});

test('the files that npm would pack are enough to share a folder, run a command and follow a workflow', async () => {
  // Packed from a copy with no scripts, because `prepare` would rebuild the files that other tests are running.
  const { scripts, ...manifest } = JSON.parse(readFileSync('package.json', 'utf8'));
  const staged = folder({ 'package.json': JSON.stringify(manifest) });
  for (const name of ['dist', 'schemas', 'workflows']) cpSync(name, join(staged, name), { recursive: true });
  const filename = execFileSync('npm', ['pack', '--silent'], { cwd: staged, encoding: 'utf8' }).trim();
  const installed = folder();
  execFileSync('tar', ['-xzf', join(staged, filename), '--strip-components=1'], { cwd: installed });
  symlinkSync(resolve('node_modules'), join(installed, 'node_modules'));

  const args = ['share', folder({ 'a.txt': 'packed' }), '--port', '0', '--data', folder()];
  const { url, token, project } = await startFarhand(args, {}, join(installed, manifest.bin.farhand));
  expect((await new Caller(url, token).ok('run_shell', { project, command: 'cat a.txt' })).stdout_tail).toBe('packed');
  const session = await new Caller(url, token).session(project, { workflow: 'fix-bug' });
  expect((await session.ok('workflow_step')).steps_due).toEqual(['write-failing-test']);
  expect(JSON.parse(readFileSync(join(installed, 'schemas/activity.schema.json'), 'utf8')).title).toBe('activity');

  const licences = (bundle) => readFileSync(join(installed, 'dist', bundle, 'LICENCES.txt'), 'utf8');
  expect(licences('bundle')).toContain(readFileSync('node_modules/@nestjs/core/LICENSE', 'utf8').trim());
  expect(licences('web')).toContain(readFileSync('node_modules/highlight.js/LICENSE', 'utf8').trim());
});
