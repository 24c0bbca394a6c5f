import { expect, test } from '@jest/globals';
import { readFileSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';

test("a module's imports say what it uses, so only settings, the database and the cluster are global", () => {
  const modules = ['apps', 'libs']
    .flatMap((root) => readdirSync(root, { recursive: true, encoding: 'utf8' }).map((path) => join(root, path)))
    .filter((path) => path.endsWith('.module.ts'));
  const global = modules.filter((path) => /@Global\b|\bglobal:/.test(readFileSync(path, 'utf8')));
  expect(global.map((path) => basename(path, '.module.ts')).sort()).toEqual([
    'cluster',
    'config',
    'database',
    'settings',
  ]);
});
