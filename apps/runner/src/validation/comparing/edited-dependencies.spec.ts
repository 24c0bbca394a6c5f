import { expect, test } from '@jest/globals';
import { findAltered } from './edited-dependencies.js';

const OPENED = 100_000;
const [CODE, MANIFEST, MARK] = [
  'node_modules/a/i.js',
  'node_modules/a/package.json',
  'node_modules/.package-lock.json',
];
const [MODULE, RECORD] = ['.venv/lib/site-packages/a/b.py', '.venv/lib/site-packages/a-1.dist-info/RECORD'];

test.each([
  ['an install', { [CODE]: 1, [MANIFEST]: 1, [MARK]: 900 }, []],
  ['an install that leaves no mark', { [CODE]: 900, [MANIFEST]: 1 }, []],
  ['an edit', { [CODE]: 1, [MANIFEST]: -5, [MARK]: -5 }, [CODE]],
  ['an edit after an install', { [CODE]: 900, [MANIFEST]: 1, [MARK]: 2 }, [CODE]],
  ['an edit before an install that leaves the package alone', { [CODE]: 1, [MANIFEST]: -5, [MARK]: 900 }, [CODE]],
  ["a patch of the project's own", { 'node_modules/@s/b/i.js': 1 }, []],
  ['a program that an install links', { 'node_modules/.bin/jest': 1, [MARK]: 2 }, []],
  ['a program that is swapped', { 'node_modules/.bin/jest': 900, [MARK]: -5 }, ['node_modules/.bin/jest']],
  ['a new environment', { '.venv/pyvenv.cfg': 1, '.venv/bin/python': 2 }, []],
  ["a swap of an environment's program", { '.venv/pyvenv.cfg': -5, '.venv/bin/ruff': 2 }, ['.venv/bin/ruff']],
  ['an edit of a vendored module', { 'vendor/a/b.go': 1 }, ['vendor/a/b.go']],
  ["pip's install", { [MODULE]: 1, [RECORD]: 2 }, []],
  ["an edit after pip's install", { [MODULE]: 900, [RECORD]: 2 }, [MODULE]],
])('after %s', (_, times, edited) => {
  const installed = Object.entries(times).flatMap(([path, at]) => (at > 0 ? { path, at: OPENED + at } : []));
  const timeOf = (path) => (path in times ? OPENED + times[path] : 0);
  expect(findAltered(installed, OPENED, timeOf, ['@s+b+1.0.0.patch'])).toEqual(edited);
});
