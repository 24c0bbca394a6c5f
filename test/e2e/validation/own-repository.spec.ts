import { expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from '../../support/folders.js';
import { share } from '../../support/product.js';
import { REPOSITORY, finished } from './workbench.js';

test("Farhand counts its own tests as Jest's summary does", async () => {
  // A copy without the build step, which would replace the product that the other suites are running.
  const { scripts, ...rest } = JSON.parse(readFileSync(join(REPOSITORY, 'package.json'), 'utf8'));
  const dir = folder({ 'package.json': JSON.stringify({ ...rest, scripts: { test: scripts.test } }) });
  for (const name of ['apps', 'libs', 'test', 'jest.config.js', '.gitignore']) {
    cpSync(join(REPOSITORY, name), join(dir, name), { recursive: true });
  }
  symlinkSync(join(REPOSITORY, 'node_modules'), join(dir, 'node_modules'));
  const files = ['libs/validation/src/assessment.spec.ts', 'apps/runner/src/validation/needs.spec.ts'];

  const direct = spawnSync('npm', ['test', '--', '--no-color', ...files, '-t', 'needed check'], {
    cwd: dir,
    encoding: 'utf8',
  });
  const [, skipped, passed] = /^Tests: +(\d+) skipped, (\d+) passed/m.exec(direct.stderr);

  const result = await finished((await share(dir)).inProject, {
    action: 'test',
    test: { files, filter: 'needed check' },
  });
  expect(result).toMatchObject({ success: true, tests_passed: Number(passed), tests_skipped: Number(skipped) });
  expect(result.source_unproven).toBeUndefined();
});
