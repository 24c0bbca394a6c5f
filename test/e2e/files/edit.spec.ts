import { describe, expect, it } from '@jest/globals';
import { numbered, sha256 } from '../../support/texts.js';
import { raw, replacing, workbench } from './workbench.js';

const bench = workbench();
const { put, bytes, change, refused, seen, tree } = bench;

describe('an edit changes only the bytes it names', () => {
  it.each([
    ['CRLF', 'a\r\nb\r\n', 'a\nb', 'a\nx\nb', 'a\r\nx\r\nb\r\n'],
    ['CRLF, from within one line', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['mixed endings', 'a\r\nb\nc\r\n', 'b', 'B', 'a\r\nB\nc\r\n'],
    ['mixed endings inside the match', 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'A\nb\nx\nc\nD', 'A\r\nb\nx\nc\r\nD\n'],
    ['CRLF sent for an LF file', 'a\nb\n', 'a\r\nb', 'a\r\nx\r\nb', 'a\nx\nb\n'],
    ['an ending changed on purpose', 'a\r\nb\r\n', 'a\r\n', 'a\n', 'a\nb\r\n'],
    ['bare carriage returns', 'a\rb\r', 'a\nb', 'a\nx\nb', 'a\rx\rb\r'],
    ['a BOM', '\xef\xbb\xbfk=1\n', 'k=1', 'k=2', '\xef\xbb\xbfk=2\n'],
    ['UTF-16LE', '\xff\xfek\0=\x001\0\r\0\n\0', '1\n', 'é\nb\n', '\xff\xfek\0=\0\xe9\0\r\0\n\0b\0\r\0\n\0'],
    ['UTF-16BE with an odd last byte', '\xfe\xff\0k\0=\x001!', '1', '2', '\xfe\xff\0k\0=\x002!'],
    ['Latin-1 elsewhere', 'n=1\n#\xfc\n', '1', '2', 'n=2\n#\xfc\n'],
    ['no final newline', 'a\nb', 'a', 'A', 'A\nb'],
    ['a doubled final newline', 'a\n\n', 'a', 'A', 'A\n\n'],
    ['replacement patterns', 'a\n', 'a', "$& $1 $$ \\n $'", "$& $1 $$ \\n $'\n"],
  ])('%s', async (_, before, from, to, after) => {
    put({ f: raw(before) });
    const { files } = await change(replacing('f', from, to));
    expect(bytes('f')).toBe(after);
    expect(files[0].read_revision).toBe((await seen('f')).expected_read_revision);
  });

  it('refuses to mix two encodings', async () => {
    put({ f: raw('n=1\n#\xfc\n') });
    expect((await refused(replacing('f', '1', 'é'))).error_kind).toBe('invalid_utf8');
    const copied = (await bench.read('f')).output.text;
    expect((await refused({ kind: 'write', ...(await seen('f')), content: copied })).error_kind).toBe('invalid_utf8');
    expect(bytes('f')).toBe('n=1\n#\xfc\n');
  });

  it('keeps the BOM and line endings of a file that is written whole', async () => {
    put({ f: raw('\xef\xbb\xbfa\r\nb\r\n') });
    await change({ kind: 'write', ...(await seen('f')), content: 'x\ny\nz\n' });
    expect(bytes('f')).toBe('\xef\xbb\xbfx\r\ny\r\nz\r\n');
  });
});

describe('edit kinds', () => {
  const range = (start_line: number, end_line: number, new_text: string) => ({
    kind: 'replace_range',
    start_line,
    end_line,
    new_text,
  });

  it.each([
    ['a b a\n', [{ kind: 'delete_exact', old_text: ' b' }], 'a a\n'],
    ['a\nb\n', [{ kind: 'insert_before', anchor_text: 'b', new_text: 'x\n' }], 'a\nx\nb\n'],
    ['a\r\nb\r\n', [{ kind: 'insert_after', anchor_text: 'a', new_text: '\nx' }], 'a\r\nx\r\nb\r\n'],
    ['a a a', [{ old_text: 'a', new_text: 'b', occurrence: 2 }], 'a b a'],
    ['aaaaa', [{ old_text: 'aa', new_text: 'b', expected_match_count: 2 }], 'bba'],
    ['a\na\na\n', [{ old_text: 'a', new_text: 'b', line_scope: { start_line: 3, end_line: 9 } }], 'a\na\nb\n'],
    ['a\r\nb\r\nc\r\n', [range(2, 2, 'x\ny')], 'a\r\nx\r\ny\r\nc\r\n'],
    ['a\nb\nc\n', [range(1, 2, '')], 'c\n'],
    ['a\nb', [range(2, 2, 'B\n')], 'a\nB'],
    ['a\nb', [range(2, 2, '')], 'a'],
    ['a\r\nb\r\nc', [range(2, 2, 'B'), range(3, 3, '')], 'a\r\nB'],
    ['a\nb\nc\n', [range(1, 1, '1\n1\n'), range(3, 3, '3'), { old_text: 'b', new_text: 'a' }], '1\n1\na\n3\n'],
  ])('%j with %j', async (before, edits, after) => {
    put({ f: before });
    await change({ ...(await seen('f')), edits });
    expect(bytes('f')).toBe(after);
  });

  it.each([
    ['multiple_matches', [{ old_text: 'aa', new_text: '' }]],
    ['match_count_mismatch', [{ old_text: 'b', new_text: '', expected_match_count: 3 }]],
    ['occurrence_out_of_range', [{ old_text: 'b', new_text: '', occurrence: 3 }]],
    [
      'occurrence_outside_line_scope',
      [{ old_text: 'b', new_text: '', occurrence: 1, line_scope: { start_line: 3, end_line: 3 } }],
    ],
    ['match_not_found', [{ old_text: 'b', new_text: '', line_scope: { start_line: 1, end_line: 1 } }]],
    ['overlapping_edits', [range(1, 2, 'x'), { old_text: 'aaa', new_text: '' }]],
    ['invalid_range', [range(3, 4, 'x')]],
    ['invalid_arguments', [range(2, 1, 'x')]],
    ['invalid_arguments', [{ old_text: '', new_text: 'x' }]],
    ['invalid_arguments', [{ old_text: 'aaa' }]],
    ['invalid_arguments', [{ kind: 'delete_exact', old_text: 'aaa', new_text: 'x' }]],
    ['invalid_arguments', [{ old_text: 'aaa', new_text: '\ud83d' }]],
  ])('%s for %j', async (kind, edits) => {
    put({ f: 'aaa\nb\nb\n' });
    const failure = await refused({ kind: 'create', path: 'new/file', content: '' }, { ...(await seen('f')), edits });
    expect(failure).toMatchObject({ error_kind: kind, state_changed: false });
    expect(tree()).toEqual({ f: 'aaa\nb\nb\n' });
  });

  it('lists the places of an ambiguous match, with the revision to choose one by', async () => {
    put({ f: 'x\ny\n'.repeat(10) });
    const { candidate_ranges, read_revision, error } = await refused(replacing('f', 'x\ny', 'z'));
    expect(error).toContain('10 times');
    expect(candidate_ranges).toHaveLength(8);
    const edits = [{ kind: 'replace_range', ...candidate_ranges[1], new_text: 'z' }];
    await change({ path: 'f', expected_read_revision: read_revision, edits });
    expect(bytes('f')).toBe(`x\ny\nz\n${'x\ny\n'.repeat(8)}`);
  });
});

describe('two matches on one line', () => {
  it('are told apart by column, with the occurrence that picks each', async () => {
    put({ f: 'x\r\né = x + x\r\n' });
    const edits = [{ old_text: 'x', new_text: 'y', line_scope: { start_line: 2, end_line: 2 } }];
    const expected_read_revision = (await refused(replacing('f', 'x', 'y'))).read_revision;
    const { candidate_ranges } = await refused({ path: 'f', expected_read_revision, edits });
    expect(candidate_ranges).toEqual([
      { start_line: 2, end_line: 2, column: 5, occurrence: 2 },
      { start_line: 2, end_line: 2, column: 9, occurrence: 3 },
    ]);
    await change({ path: 'f', expected_read_revision, edits: [{ old_text: 'x', new_text: 'y', occurrence: 3 }] });
    expect(bytes('f')).toBe('x\r\n\xc3\xa9 = x + y\r\n');
  });
});

describe('a miss', () => {
  it.each([
    ['all:\n\tcc a.c\n', 'all:\n    cc a.c', 'line 2, the file has a tab where you sent spaces'],
    ['if a:\n    run()\n', 'if a:\n  run()\n', 'indented by 4 spaces, and yours by 2 spaces'],
    ['one two  \nthree\n', 'one two\nthree', 'whitespace at its end'],
    ['say(“hello”)\n', 'say("hello")', 'U+201C'],
    ['price\u00a0= 1\n', 'price = 1', 'U+00A0'],
    ['cafe\u0301 au lait\n', 'café au lait', 'Unicode form'],
    ['const Total = 1;\n', 'total = 1', 'letter case'],
    ['first()\n\nsecond()\n', 'first()\nsecond()', 'the file has a blank line'],
    ['let count = 1;\n', '1|let count = 1;', 'line number'],
    ['return width * height;\n', 'return width + height;', 'wording'],
    ['first()\nsecond()', 'first()\nsecond()\n', 'the file ends before'],
    ['first()\rsecond()\n', 'first()second()', 'carriage return'],
    [raw('color = gr\xfcn\n'), 'color = gr\ufffdn', 'not valid text'],
    [
      `${'f();'.repeat(9000)}function total(items){return\t1}${'g();'.repeat(9000)}`,
      'function total(items){return 1}',
      'tab',
    ],
  ])('names the difference (%#)', async (content, sought, difference) => {
    put({ f: content });
    const failure = await refused(replacing('f', sought, 'x'));
    expect(failure.error_kind).toBe('match_not_found');
    expect(failure.error).toContain(difference);
    expect(failure.nearest_text.length).toBeLessThan(200);
  });

  it('shows the nearest text raw, with a read of its surroundings', async () => {
    put({ f: `${numbered(100)}all:\n\tcc a.c\n` });
    const failure = await refused(replacing('f', 'all:\n  cc a.c', 'x'));
    expect(failure).toMatchObject({
      nearest_text: 'all:\n\tcc a.c',
      candidate_ranges: [{ start_line: 101, end_line: 102 }],
    });
    const { items } = await bench.caller.ok(failure.suggested_call.tool, failure.suggested_call.arguments);
    expect(items[0].output).toMatchObject({ start_line: 91, end_line: 102 });
  });

  it('lets other calls through while it searches a large file', async () => {
    const line = (seed: number) => `${sha256(String(seed))}\n`;
    put({ big: Array.from({ length: 80_000 }, (_, at) => line(at)).join(''), small: 'x' });
    const absent = Array.from({ length: 32 }, (_, at) => line(-at - 1)).join('');
    let searching = true;
    const miss = refused(replacing('big', absent, 'x')).finally(() => (searching = false));
    let answered = 0;
    for (; searching; answered++) await bench.read('small');
    expect((await miss).error_kind).toBe('match_not_found');
    expect(answered).toBeGreaterThan(3);
  });

  it('ends on a repetitive file, where a naive search would take hours', async () => {
    put({ f: 'a'.repeat(8_000_000) });
    const sought = `${'a'.repeat(200_000)}b${'a'.repeat(200_000)}`;
    expect((await refused(replacing('f', sought, 'x'))).error_kind).toBe('match_not_found');
  });
});

describe('a batch', () => {
  it('creates, writes, renames and deletes together', async () => {
    put({ old: 'o', gone: raw('\0binary'), kept: 'k' });
    const { files } = await change(
      { kind: 'create', path: 'a/b/new', content: 'n' },
      { kind: 'write', path: 'fresh', content: 'f' },
      { kind: 'rename', ...(await seen('old')), to_path: 'c/moved' },
      { kind: 'delete', ...(await seen('gone')) },
      replacing('kept', 'k', 'k'),
    );
    expect(files.map(({ kind, changed }) => `${kind} ${changed}`)).toEqual([
      'create true',
      'create true',
      'rename true',
      'delete true',
      'edit false',
    ]);
    expect(tree()).toEqual({
      a: 'folder',
      'a/b': 'folder',
      'a/b/new': 'n',
      c: 'folder',
      'c/moved': 'o',
      fresh: 'f',
      kept: 'k',
    });
  });

  it('writes nothing in a dry run', async () => {
    put({ f: 'a' });
    const output = await bench.caller.ok('edit_project_files', { changes: [replacing('f', 'a', 'b')], dry_run: true });
    expect(output).toEqual({
      changed: false,
      would_change: true,
      files: [{ index: 0, kind: 'edit', path: 'f', changed: true }],
    });
    expect(bytes('f')).toBe('a');
  });

  it.each([
    { kind: 'write', content: 'x' },
    { content: 'x' },
    { to_path: 'g' },
    { edits: [{ start_line: 1, end_line: 1, new_text: 'x' }] },
    { kind: 'delete' },
    { kind: 'rename', to_path: 'g' },
    { edits: [{ kind: 'replace_range', start_line: 1, end_line: 1, new_text: 'x' }] },
    { edits: [{ old_text: 'a', new_text: 'x', occurrence: 1 }] },
  ])('needs a current revision for %j', async (blind) => {
    put({ f: 'a\n' });
    expect((await refused({ path: 'f', ...blind })).error_kind).toBe('read_revision_required');
    const guard = await seen('f');
    put({ f: 'a\nb\n' });
    const { error_kind, suggested_call } = await refused({ ...guard, ...blind });
    expect(error_kind).toBe('stale_file_revision');
    expect((await bench.caller.ok(suggested_call.tool, suggested_call.arguments)).items[0].output.text).toBe('a\nb\n');
  });

  it('overwrites nothing by creating or renaming, and puts no file under a file', async () => {
    put({ f: 'f', g: 'g', 'd/x': 'x' });
    const create = (path: string) => ({ kind: 'create', path, content: '' });
    const kinds = [
      await refused(create('f')),
      await refused(create('d')),
      await refused({ kind: 'rename', ...(await seen('f')), to_path: 'g' }),
      await refused(create('f/x')),
      await refused(create('n'), create('n/x')),
      await refused({ kind: 'delete', path: 'd' }),
    ].map(({ error_kind }) => error_kind);
    expect(kinds).toEqual([
      'already_exists',
      'already_exists',
      'already_exists',
      'not_directory',
      'not_directory',
      'not_file',
    ]);
    expect(tree()).toEqual({ f: 'f', g: 'g', d: 'folder', 'd/x': 'x' });
  });

  it('makes no file of a name that was meant as a folder', async () => {
    put({ f: 'f' });
    expect((await refused({ kind: 'create', path: 'docs/', content: '' })).error_kind).toBe('not_file');
    expect((await refused({ kind: 'rename', ...(await seen('f')), to_path: 'docs/' })).error_kind).toBe('not_file');
    expect(bench.tree()).toEqual({ f: 'f' });
  });

  it('loses no update among concurrent edits of one file', async () => {
    put({ f: numbered(24) });
    await Promise.all(
      Array.from({ length: 24 }, (_, at) => change(replacing('f', `line ${at + 1}\n`, `done ${at + 1}\n`))),
    );
    expect(bytes('f')).toBe(numbered(24).replaceAll('line', 'done'));
  });

  it('lets just one of several writers with the same revision through', async () => {
    put({ f: 'start' });
    const guard = await seen('f');
    const write = (content: string) =>
      bench.caller.call('edit_project_files', { changes: [{ kind: 'write', ...guard, content }] });
    const contents = ['a', 'b', 'c', 'd'];
    const results = await Promise.all(contents.map(write));
    expect(contents.filter((_, at) => results[at].success)).toEqual([bytes('f')]);
  });

  it('moves a file that is too large to edit', async () => {
    put({ big: Buffer.alloc(33 * 1024 * 1024, 'x\n') });
    expect((await refused(replacing('big', 'x', 'y'))).error_kind).toBe('too_large');
    await change({ kind: 'rename', ...(await seen('big')), to_path: 'moved' });
    expect((await bench.read('moved', { limit: 1 })).output.total_lines).toBe(33 * 512 * 1024);
  });
});

describe('the other edit tools', () => {
  it.each([
    [
      'replace_line_range',
      { start_line: 1, end_line: 2, new_text: 'x', expected_old_sha256: sha256('a\nb\n') },
      'x\r\nb b',
    ],
    ['delete_line_range', { start_line: 2, end_line: 2, expected_old_prefix: 'b' }, 'a\r\nb b'],
    ['insert_at_line', { line: 1, text: 'x', expected_anchor_sha256: sha256('a\r\n') }, 'x\r\na\r\nb\r\nb b'],
    ['insert_at_line', { line: 4, text: 'x\n', expected_anchor_sha256: sha256('') }, 'a\r\nb\r\nb b\r\nx'],
    ['replace_in_file', { old: 'b', new: 'x', allow_multiple: true }, 'a\r\nx\r\nx x'],
    ['replace_in_file', { old: 'b', new: 'x', expected_replacements: 3 }, 'a\r\nx\r\nx x'],
    [
      'replace_exact_block',
      { old_text: 'a\nb', new_text: 'x', expected_old_sha256: sha256('a\r\nb\r\nb b') },
      'x\r\nb b',
    ],
    ['insert_before_pattern', { pattern: 'b b', text: 'x\n' }, 'a\r\nb\r\nx\r\nb b'],
    ['insert_after_pattern', { pattern: 'a', text: '!' }, 'a!\r\nb\r\nb b'],
    [
      'apply_text_edits',
      { edits: [{ old_text: 'a', new_text: 'x' }], expected_file_sha256: sha256('a\r\nb\r\nb b') },
      'x\r\nb\r\nb b',
    ],
  ])('%s %j', async (tool, args, after) => {
    put({ f: 'a\r\nb\r\nb b' });
    await bench.caller.ok(tool, { path: 'f', ...args });
    expect(bytes('f')).toBe(after);
  });

  it.each([
    ['replace_line_range', { path: 'f', start_line: 1, end_line: 1, new_text: '', expected_old_sha256: sha256('b') }],
    ['delete_line_range', { path: 'f', start_line: 1, end_line: 1, expected_old_prefix: 'b' }],
    ['insert_at_line', { path: 'f', line: 1, text: 'x', expected_anchor_prefix: 'b' }],
    ['replace_exact_block', { path: 'f', old_text: 'a', new_text: '', expected_old_sha256: sha256('') }],
    ['apply_text_edits', { changes: [{ kind: 'delete', path: 'f', expected_sha256: sha256('') }] }],
  ])('%s honours its guard', async (tool, args) => {
    put({ f: 'a\nb\n' });
    expect((await bench.caller.fails(tool, args)).error_kind).toBe('stale_file_revision');
    expect(bytes('f')).toBe('a\nb\n');
  });

  it('write_project_file creates, and overwrites only what was read', async () => {
    const write = (args: object) => bench.caller.call('write_project_file', { path: 'd/f', content: 'é', ...args });
    const { output } = await write({});
    expect(output).toMatchObject({ created: true, overwritten: false, bytes_written: 2, sha256: sha256('é') });
    expect((await write({})).output.error_kind).toBe('already_exists');
    expect((await write({ overwrite: true })).output.error_kind).toBe('read_revision_required');
    const again = await write({ overwrite: true, content: 'x', expected_read_revision: output.read_revision });
    expect([again.output.overwritten, bytes('d/f')]).toEqual([true, 'x']);
  });

  it('takes little of the catalogue', async () => {
    const { tools } = (await bench.caller.rpc('tools/list')).body.result;
    const size = (name: string) => Buffer.byteLength(JSON.stringify(tools.find((tool) => tool.name === name)));
    expect(size('read_files') + size('edit_project_files')).toBeLessThanOrEqual(2900);
    expect(size('apply_patch')).toBeLessThanOrEqual(600);
    expect(size('undo_session_changes')).toBeLessThanOrEqual(560);
  });
});
