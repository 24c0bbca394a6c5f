import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { seeded } from '../../support/fuzz.js';
import { git } from '../../support/folders.js';
import { numbered } from '../../support/texts.js';
import { codex, empty, raw, workbench } from './workbench.js';

const bench = workbench();
const { put, bytes, tree } = bench;
const update = (...lines: string[]) => codex('*** Update File: f', ...lines);
const diffOf = (...lines: string[]) => ['--- a/f', '+++ b/f', ...lines, ''].join('\n');
const TWO_FUNCTIONS = 'def a():\n  return 1\n\ndef b():\n  return 1\n';

describe("Codex's format", () => {
  it('adds, deletes, updates and moves together', async () => {
    put({ gone: 'x', old: 'a\nb\n' });
    const patch = codex(
      ...['*** Add File: d/new', '+one', '+', '+two', '*** Delete File: gone'],
      ...['*** Update File: old', '*** Move to: moved', '@@', ' a', '-b', '+B'],
    );
    const { files } = await bench.caller.ok('apply_patch', { patch });
    expect(files.map(({ kind }) => kind)).toEqual(['create', 'delete', 'rename']);
    expect(tree()).toEqual({ d: 'folder', 'd/new': 'one\n\ntwo\n', moved: 'a\nB\n' });
  });

  it.each([
    ['CRLF', 'a\r\nb\r\n', update('@@', ' a', '+x', ' b'), 'a\r\nx\r\nb\r\n'],
    ['mixed endings', 'a\r\nb\nc\r\n', update(' a', '-b', '+B', ' c'), 'a\r\nB\nc\r\n'],
    ['no final newline', 'a\nb', update('@@', '-b', '+B', '+C'), 'a\nB\nC'],
    ['a BOM and Latin-1', '\xef\xbb\xbfa\n\xfc\n', update('-a', '+A', ' \ufffd'), '\xef\xbb\xbfA\n\xfc\n'],
    ['an addition with no anchor', 'a\nb\n', update('@@', '+z', '@@', '-a', '+A'), 'A\nb\nz\n'],
    ['an addition after an anchor', 'a\nb\n', update('@@ a', '+x'), 'a\nx\nb\n'],
    [
      'the later of two blocks',
      TWO_FUNCTIONS,
      update('@@ def b():', '-  return 1', '+  return 2'),
      TWO_FUNCTIONS.replace(/1\n$/, '2\n'),
    ],
    [
      'the earlier of two blocks',
      TWO_FUNCTIONS,
      update('@@ def a():', '-  return 1', '+  return 2'),
      TWO_FUNCTIONS.replace('1', '2'),
    ],
    ['an anchor repeated as context', 'a\nb\n', update('@@ a', ' a', '-b', '+B'), 'a\nB\n'],
    ['an anchor shared by two hunks', 'f\n b\n c\n', update('@@ f', '- b', '+ B', '@@ f', '- c', '+ C'), 'f\n B\n C\n'],
    ['the end of the file', 'x\ny\nx\n', update('@@', '-x', '+z', '*** End of File'), 'x\ny\nz\n'],
    ['a bare empty line of context', 'a\n\nb\n', update('@@', ' a', '', '-b', '+B', ''), 'a\n\nB\n'],
    ['a patch saved with CRLF', 'a\nb\n', update('-a', '+A').replaceAll('\n', '\r\n'), 'A\nb\n'],
    ['a shell wrapper', 'a\n', `apply_patch <<'EOF'\n${update('-a', '+A')}EOF\n`, 'A\n'],
  ])('handles %s', async (_, before, patch, after) => {
    put({ f: raw(before) });
    await bench.caller.ok('apply_patch', { patch });
    expect(bytes('f')).toBe(after);
  });

  it.each([
    ['trim_end', 'a "q"  '],
    ['trim', '\ta "q"'],
    ['normalized', 'a “q”'],
  ])('matches by %s, keeps the context as it is, and says so', async (tier, context) => {
    put({ f: `${context}\nb\n` });
    const patch = update(' a "q"', '-b', '+B');
    const strict = await bench.caller.fails('apply_patch', { patch, matching_mode: 'exact_unique' });
    expect(strict.error_kind).toBe('matching_mode_rejected');
    expect((await bench.caller.ok('apply_patch', { patch })).warnings).toEqual([expect.stringContaining(`(${tier})`)]);
    expect((await bench.read('f')).output.text).toBe(`${context}\nB\n`);
  });

  it('takes the first of several places only when told to', async () => {
    put({ f: 'x\n x\nx\n' });
    const patch = update('-x', '+y');
    expect(await bench.caller.fails('apply_patch', { patch })).toMatchObject({
      error_kind: 'matching_mode_rejected',
      candidate_ranges: [{ start_line: 1 }, { start_line: 3 }],
      suggested_call: { tool: 'read_files' },
    });
    await bench.caller.ok('apply_patch', { patch, matching_mode: 'first_match' });
    expect(bytes('f')).toBe('y\n x\nx\n');
  });
});

describe('unified diffs', () => {
  it.each([
    ['counts too low', 'a\nb\nc\n', diffOf('@@ -1 +1 @@', '-a', '+A', ' b', '-c', '+C'), 'A\nb\nC\n'],
    ['counts too high', 'a\nb\n', diffOf('@@ -1,9 +1,9 @@', ' a', '-b', '+B', ''), 'a\nB\n'],
    ['a wrong line number', 'a\nb\nc\n', diffOf('@@ -70,2 +70,2 @@', ' b', '-c', '+C'), 'a\nb\nC\n'],
    ['no numbers', 'a\nb\n', diffOf('@@ ... @@', '-b', '+B'), 'a\nB\n'],
    ['a line number that settles a repeat', 'x\nx\n', diffOf('@@ -2 +2 @@', '-x', '+y'), 'x\ny\n'],
    ['hunks out of order', 'a\nb\nc\n', diffOf('@@', '-c', '+C', '@@', '-a', '+A'), 'A\nb\nC\n'],
    ['no newline after the diff', 'a\n', diffOf('@@ -1 +1 @@', '-a', '+A').trimEnd(), 'A\n'],
    ['a missing no-newline marker', 'a\nb', diffOf('@@ -2 +2 @@', '-b', '+B'), 'a\nB'],
    ['a newline added on purpose', 'a', diffOf('@@ -1 +1 @@', '-a', '\\ No newline at end of file', '+a'), 'a\n'],
    ['LF lines for a CRLF file', 'a\r\nb\r\n', diffOf('@@ -1,2 +1,3 @@', ' a', '+x', ' b'), 'a\r\nx\r\nb\r\n'],
    [
      'a diff saved with CRLF and a BOM',
      'a\n',
      `\ufeff${diffOf('@@ -1 +1 @@', '-a', '+A').replaceAll('\n', '\r\n')}`,
      'A\n',
    ],
    [
      'a code block in prose',
      'a\n',
      `Try this:\n\`\`\`diff\n${diffOf('@@', '-a', '+A')}\`\`\`\n- It is shorter.\n`,
      'A\n',
    ],
    ['a mail', 'a\n', `Subject: x\n\n---\n f | 2 +-\n\n${diffOf('@@ -1 +1 @@', '-a', '+A')}-- \n2.39.5\n`, 'A\n'],
    [
      'diff -u of a copy',
      'a\n',
      '--- f.orig\t2026-01-02 03:04:05\n+++ f\t2026-01-02 03:04:06\n@@ -1 +1 @@\n-a\n+A\n',
      'A\n',
    ],
    [
      'one file twice',
      'a\n',
      diffOf('@@', '-a', '+b') + diffOf('@@ -1,2 +1,2 @@', '-b', '+c') + diffOf('@@', '-c', '+d'),
      'd\n',
    ],
  ])('accepts %s', async (_, before, diff, after) => {
    put({ f: before });
    await bench.caller.ok('apply_unified_diff', { diff });
    expect(tree()).toEqual({ f: after });
  });

  it('serves every name, and checks without writing', async () => {
    put({ f: '0\n' });
    const step = (from: number) => diffOf('@@ -1 +1 @@', `-${from}`, `+${from + 1}`);
    expect(await bench.caller.ok('validate_patch', { patch: step(0) })).toEqual({
      can_apply: true,
      affected_files: ['f'],
      stat: '+1 -1',
    });
    expect(await bench.caller.ok('validate_patch', { patch: step(5) })).toMatchObject({
      can_apply: false,
      reason_code: 'context_mismatch',
    });
    expect(await bench.caller.ok('apply_patch', { patch: step(0), dry_run: true })).toMatchObject({
      changed: false,
      would_change: true,
    });
    await bench.caller.ok('apply_patch', { patch: step(0) });
    expect(await bench.caller.ok('apply_patch_checked', { patch: step(1) })).toMatchObject({ applied: true });
    expect(bytes('f')).toBe('2\n');
  });

  it('sets the mode of a file that an earlier commit of the same patch made', async () => {
    const made = 'diff --git a/f b/f\nnew file mode 100644\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n';
    await bench.caller.ok('apply_patch', { patch: `${made}diff --git a/f b/f\nold mode 100644\nnew mode 100755\n` });
    expect(tree()).toEqual({ f: '*a\n' });
  });

  it('renames a file that an earlier commit of the same patch edited', async () => {
    put({ f: 'a\n' });
    const edited = 'diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n';
    await bench.caller.ok('apply_patch', { patch: `${edited}diff --git a/f b/g\nrename from f\nrename to g\n` });
    expect(tree()).toEqual({ g: 'b\n' });
  });

  it('finds the next file in a diff without Git headers', async () => {
    put({ f: 'a\n', gone: 'x\n' });
    const epoch = '1970-01-01 00:00:00.000000000 +0000';
    const diff = `--- old/gone\t2026-01-02\n+++ new/gone\t${epoch}\n@@ -1 +0,0 @@\n-x\n--- /dev/null\n+++ b/n\n@@ -0,0 +1,5 @@\n+n\n`;
    await bench.caller.ok('apply_unified_diff', { diff: diff + diffOf('@@', '-a', '+A') });
    expect(tree()).toEqual({ f: 'A\n', n: 'n\n' });
  });
});

it.each([
  ['invalid_patch', 'just words'],
  ['invalid_patch', '*** Begin Patch\n*** Update File: f\n-a\n+A\n'],
  ['invalid_patch', codex('*** Rename File: f')],
  ['invalid_patch', '@@ -1 +1 @@\n-a\n+A\n'],
  ['invalid_patch', 'diff --git a/f b/f\nindex 1234567..89abcde 100644\nBinary files a/f and b/f differ\n'],
  ['invalid_hunk', update('@@', 'a', '-b')],
  ['invalid_hunk', update()],
  ['invalid_hunk', codex('*** Add File: g', 'no sign')],
  ['invalid_hunk', diffOf('@@ -1 +1 @@', '-a', '+A', 'b', '-b')],
  ['invalid_hunk', `${diffOf('@@ -1 +1 @@', '-a', '+A')}diff --git a/g b/g\n--- a/g\n+++ b/g\n-x\n`],
  ['invalid_hunk', diffOf('@@ -1 +1 @@', '-a', '+A', '```', '-b')],
  ['context_mismatch', diffOf('@@ -1 +1 @@', '-a', '+A', '-- ', '-b')],
  ['patch_too_large', update(`+${'x'.repeat(256 * 1024)}`)],
  [
    'patch_too_large',
    codex(
      ...numbered(65)
        .trim()
        .split('\n')
        .map((name) => `*** Add File: ${name}`),
    ),
  ],
  ['context_mismatch', codex('*** Add File: g', '+g', '*** Update File: f', '-absent')],
  ['context_mismatch', update('@@', '-c', '@@', '-a')],
  ['context_mismatch', '--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n'],
  ['matching_mode_rejected', diffOf('@@ -9 +9 @@', '-b', '+B')],
  ['overlapping_edits', diffOf('@@ -1 +1 @@', '-a', '+A', '@@ -1 +1 @@', '-a', '+B')],
  ['already_exists', codex('*** Add File: f', '+x')],
  ['not_found', codex('*** Delete File: absent')],
  ['invalid_path', codex('*** Add File: ../out', '+x')],
])('refuses with %s, and writes nothing (%#)', async (kind, patch) => {
  put({ f: 'a\nb\nb\nc\n' });
  expect(await bench.caller.fails('apply_patch', { patch })).toMatchObject({ error_kind: kind, state_changed: false });
  expect(tree()).toEqual({ f: 'a\nb\nb\nc\n' });
});

describe('the output of git diff', () => {
  const names = ['a', 'a/b', 'a/b/c', 'b', 'né "q".txt', 'with space/x y', 'tab\there', 'new\nline', 'b/a b/a', '-n'];
  const words = [
    '',
    'x',
    'y',
    ' x',
    '-- a/b',
    '++ b/b',
    '@@ -1 +1 @@',
    '\\',
    '- ',
    'é😀',
    'cr\r',
    '```',
    '*** End Patch',
    'a longer line of text',
  ];
  const line = fc.tuple(fc.constantFrom(...words), fc.constantFrom('\n', '\n', '\r\n')).map((parts) => parts.join(''));
  const file = fc.record({
    name: fc.constantFrom(...names),
    kind: fc.constantFrom('file', 'file', 'file', 'executable', 'link'),
    bom: fc.constantFrom('', '', '', '\ufeff'),
    lines: fc.array(line, { maxLength: 24, size: 'max' }),
    tail: fc.constantFrom('', '', 'x', 'x\r'),
  });
  type File = typeof file extends fc.Arbitrary<infer Value> ? Value : never;
  const change = fc.record({
    file,
    takes: fc.subarray(['name', 'kind', 'bom', 'tail'] as const, { maxLength: 2 }),
    splices: fc.array(fc.tuple(fc.nat(24), fc.nat(2), fc.array(line, { maxLength: 2 })), { maxLength: 3 }),
    copies: fc.constantFrom(0, 1, 1, 1, 1, 2),
  });

  /** Puts just these files in the project, and returns their tree's id. */
  function lay(files: File[]) {
    empty(bench.dir);
    const taken: string[] = [];
    for (const { name, kind, bom, lines, tail } of files) {
      if (taken.some((other) => `${name}/`.startsWith(`${other}/`) || other.startsWith(`${name}/`))) continue;
      taken.push(name);
      const path = join(bench.dir, name);
      mkdirSync(dirname(path), { recursive: true });
      if (kind === 'link') symlinkSync(`target${lines.length}`, path);
      else writeFileSync(path, bom + lines.join('') + tail);
      if (kind === 'executable') chmodSync(path, 0o755);
    }
    return treeId();
  }

  function treeId() {
    git(bench.dir, 'read-tree', '--empty');
    git(bench.dir, 'add', '--all');
    return git(bench.dir, 'write-tree').trim();
  }

  it('reproduces the target, and an undo the source', async () => {
    const options = fc.tuple(
      fc.constantFrom('-U0', '-U1', '-U3'),
      fc.constantFrom('--no-renames', '-M30%', '-C30%'),
      fc.constantFrom('--no-prefix', '--no-color'),
    );
    const session = await bench.product.session();
    const property = fc.asyncProperty(
      fc.array(fc.tuple(file, change), { maxLength: 6, size: 'max' }),
      options,
      async (pairs, flags) => {
        const target = lay(
          pairs.flatMap(([old, { file, takes, splices, copies }]) => {
            const lines = splices.reduce((all, [at, length, added]) => all.toSpliced(at, length, ...added), old.lines);
            const changed = { ...old, lines, ...Object.fromEntries(takes.map((key) => [key, file[key]])) };
            return [changed, { ...old, name: file.name }, file].slice(0, copies === 2 ? 3 : copies);
          }),
        );
        const source = lay(pairs.map(([old]) => old));
        fc.pre(source !== target);
        const diff = git(bench.dir, 'diff', ...flags, source, target);
        const { error } = await session.call('apply_unified_diff', { diff });
        expect({ diff, error, tree: treeId() }).toEqual({ diff, tree: target });
        const undone = await session.call('undo_session_changes');
        expect({ diff, error: undone.error, tree: treeId() }).toEqual({ diff, tree: source });
      },
    );
    await fc.assert(property, { ...seeded(80, 20), endOnFailure: true });
  });
});
