import { expect, test } from '@jest/globals';
import { eventually } from '../../support/eventually.js';
import { githubToken } from '../../support/made-up-secrets.js';
import { codex, replacing, workbench } from './workbench.js';

const bench = workbench();
const { put, change } = bench;
const GOOD = 'def total():\n    return 1\n';
const NO_COLON = { path: 'a.py', line: 1, column: 12, code: 'syntax', message: 'Expected `:`, found newline' };
const DIFF = '--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n-def total():\n+def total()\n     return 1\n';

test('each language is judged, whatever its line endings and BOM', async () => {
  const sources = {
    'a.js': 'f(1);\n',
    'a.ts': 'f<A>(1);\n',
    'a.py': 'f(1)\n',
    'a.go': 'package a\nvar a = f(1)\n',
    'a.rs': 'fn a() { f(1); }\n',
    'a.json': '[1]\n',
    'a.yaml': 'a: [1]\n',
    'a.toml': 'a = [1]\n',
  };
  const paths = Object.keys(sources);
  put(Object.fromEntries(paths.map((path) => [path, `\ufeff${sources[path].replaceAll('\n', '\r\n')}`])));
  for (const path of paths) {
    // An edit's time for parsing includes loading the parser, which a busy machine may not manage.
    const rehearsal = { changes: [replacing(path, '1', '"1')], dry_run: true };
    await eventually(async () =>
      expect((await bench.caller.ok('edit_project_files', rehearsal)).new_errors).toBeDefined(),
    );
    expect((await change(replacing(path, '1', '2'))).new_errors).toBeUndefined();
    expect((await change(replacing(path, '2', '"2'))).new_errors).toMatchObject([{ path, code: 'syntax' }]);
  }
});

test.each([
  ['edit_project_files', { changes: [replacing('a.py', '():', '()')] }],
  ['edit_project_files', { changes: [replacing('a.py', '():', '()')], dry_run: true }],
  ['replace_in_file', { path: 'a.py', old: '():', new: '()' }],
  ['apply_patch', { patch: codex('*** Update File: a.py', '@@', '-def total():', '+def total()') }],
  ['apply_unified_diff', { diff: DIFF }],
  ['validate_patch', { patch: DIFF }],
])('%s reports it', async (tool, args) => {
  put({ 'a.py': GOOD });
  expect((await bench.caller.ok(tool, args)).new_errors).toEqual([NO_COLON]);
});

test('a repair that fails is told so, and a file that was broken by others is not blamed on an edit', async () => {
  const written = await bench.caller.ok('write_project_file', { path: 'a.py', content: GOOD.replace(':', '') });
  expect(written.new_errors).toEqual([NO_COLON]);
  const { new_errors, warnings } = await change(replacing('a.py', '()', '();'));
  expect([new_errors, warnings]).toEqual([undefined, [expect.stringContaining('a.py still does not parse. Line 1')]]);
  expect(Object.keys(await change(replacing('a.py', ';', ':')))).toEqual(['changed', 'files']);

  put({ 'b.py': 'a = (\nb = 1\n' });
  expect(Object.keys(await change(replacing('b.py', '1', '2')))).toEqual(['changed', 'files']);
});

test('a secret that the parser quotes is masked', async () => {
  put({ 'a.go': `package a\nvar a = "${githubToken()}"\n` });
  const [{ message }] = (await change(replacing('a.go', 'var a = ', 'var a = 1 '))).new_errors;
  expect(message).toContain('[redacted]');
});

test('a file that defeats its parser is edited all the same, and the next is judged', async () => {
  const content = `a = ${'('.repeat(100_000)}1${')'.repeat(100_000)}\n`;
  let new_errors;
  // A busy machine may not load the parser again in time. Both edits are repeated, so that it is still the very next.
  for (let round = 0; round < 5 && !new_errors; round++) {
    expect(Object.keys(await change({ path: `deep-${round}.ts`, content }))).toEqual(['changed', 'files']);
    put({ 'a.py': GOOD });
    ({ new_errors } = await change(replacing('a.py', '():', '()')));
  }
  expect(new_errors).toEqual([NO_COLON]);
});
