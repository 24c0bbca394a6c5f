import { describe, expect, it } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, symlinkSync } from 'node:fs';
import { folder } from '../../support/folders.js';
import { numbered } from '../../support/texts.js';
import { raw, workbench } from './workbench.js';

const bench = workbench();
const { put, read, at } = bench;

/** Follows continuations to their end. */
async function pages(args: Record<string, unknown>) {
  const results = [];
  for (let next = args; next; next = results.at(-1).output.suggested_call?.arguments) {
    results.push(await bench.caller.call('read_files', next));
  }
  return { results, text: results.map(({ output }) => output.items[0].output.text).join('') };
}

describe('read_files', () => {
  it('reads a range, and suggests nothing when the caller chose its end', async () => {
    put({ 'a.txt': numbered(5) });
    const items = [{ path: 'a.txt', start_line: 2, limit: 2 }];
    const output = {
      text: '2|line 2\n3|line 3\n',
      read_revision: expect.stringMatching(/^\w{13}$/),
      start_line: 2,
      end_line: 3,
      total_lines: 5,
      has_more: true,
    };
    expect(await bench.caller.ok('read_files', { items, with_line_numbers: true })).toEqual({
      items: [{ index: 0, path: 'a.txt', output }],
    });
  });

  it.each([
    ['an empty file', raw(''), { text: '', total_lines: 0, end_line: 0 }],
    ['no final newline', raw('a\nb'), { text: 'a\nb', total_lines: 2 }],
    ['CRLF', raw('a\r\nb\r\n'), { text: 'a\nb\n', line_endings: 'crlf' }],
    ['mixed endings', raw('a\r\nb\n'), { text: 'a\nb\n', line_endings: 'mixed' }],
    ['bare carriage returns', raw('a\rb\r'), { text: 'a\rb\r', total_lines: 1, line_endings: 'cr' }],
    ['a BOM', raw('\xef\xbb\xbfk=1\n'), { text: 'k=1\n', encoding: 'utf-8-bom' }],
    ['UTF-16LE', Buffer.from('\ufeff\u0a0aé\r\n😀', 'utf16le'), { text: '\u0a0aé\n😀', total_lines: 2 }],
    ['UTF-16BE', Buffer.from('\ufeffé\nb', 'utf16le').swap16(), { text: 'é\nb', encoding: 'utf-16be' }],
    ['Latin-1', raw('gr\xfcn\n'), { text: 'gr\ufffdn\n', undecodable_bytes: true }],
    ['a character cut off at the end', raw('a\xe2\x82'), { undecodable_bytes: true }],
  ])('shows %s', async (_, bytes, expected) => {
    put({ f: bytes });
    expect((await read('f')).output).toMatchObject(expected);
  });

  it('does not flag a real U+FFFD, or a character or CRLF that straddles two chunks', async () => {
    put({ f: `${'a'.repeat(256 * 1024 - 1)}é\ufffd${'b'.repeat(256 * 1024 - 5)}\r\nlast\r\n` });
    const { output } = await read('f', { start_line: 2 });
    expect(output).toMatchObject({ text: 'last\n', line_endings: 'crlf' });
    expect(output.undecodable_bytes).toBeUndefined();
  });

  it('fails item by item, and does not hang on a pipe', async () => {
    put({ 'ok.txt': 'fine\n', 'image.png': raw('\x89PNG\0\0') });
    mkdirSync(at('folder'));
    execFileSync('mkfifo', [at('pipe')]);
    symlinkSync(folder({ x: 'outside' }), at('out'));
    const paths = ['ok.txt', 'absent', 'folder', 'pipe', 'image.png', 'out/x', '../x'];
    const { items } = await bench.caller.ok('read_files', {
      items: [...paths.map((path) => ({ path })), { path: 'ok.txt', start_line: 2 }],
    });
    expect(items.map((item) => item.reason_code ?? item.output.text)).toEqual([
      'fine\n',
      'not_found',
      'not_file',
      'not_file',
      'binary_file',
      'invalid_path',
      'invalid_path',
      'invalid_range',
    ]);
  });

  it.each(['docs/readme.md', 'DOCS/README.md', 'docs\\README.md'])(
    'names the file that %s would be elsewhere',
    async (path) => {
      put({ 'docs/README.md': 'text\n' });
      expect(await bench.read(path)).toMatchObject({
        reason_code: 'not_found',
        error: expect.stringContaining('but docs/README.md does'),
      });
    },
  );

  it('names no secret or outside file as the one that was meant', async () => {
    put({ 'docs/id_rsa': 'dummy\n' });
    symlinkSync(folder({ x: 'outside' }), at('out'));
    for (const path of ['docs\\id_rsa', 'OUT/x']) expect((await bench.read(path)).error).toMatch(/does not exist\. /);
  });

  it('pages through a long file within the budget', async () => {
    const text = numbered(9000).replaceAll('line', '"líne"\t');
    put({ f: text });
    const read = await pages({ items: [{ path: 'f' }] });
    expect(read.text).toBe(text);
    for (const { output } of read.results) expect(Buffer.byteLength(JSON.stringify(output))).toBeLessThan(24 * 1024);
  });

  it('keeps to the lines asked for across pages', async () => {
    put({ f: numbered(900) });
    const { text, results } = await pages({ items: [{ path: 'f', limit: 300 }], max_result_bytes: 1024 });
    expect(results.length).toBeGreaterThan(2);
    expect(text).toBe(numbered(300));
  });

  it.each(['utf8', 'utf16le'] as const)(
    'continues inside a huge %s line without splitting a character',
    async (form) => {
      const text = `first\n${'é😀\u0001x'.repeat(40_000)}\nlast\n`;
      put({ f: Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, form) });
      const read = await pages({ items: [{ path: 'f' }], max_result_bytes: 65_537 });
      expect(read.text === text).toBe(true);
      expect(read.results[1].output.items[0].output).toMatchObject({ start_line: 2, end_line: 2, line_cut: true });
    },
  );

  it('finds a range deep in a large file', async () => {
    put({ f: numbered(700_000) });
    const { output } = await read('f', { start_line: 654_321, limit: 2 });
    expect(output).toMatchObject({ text: 'line 654321\nline 654322\n', total_lines: 700_000 });
  });

  it('refuses an offset beyond its line', async () => {
    put({ f: 'ab\ncdefgh\n' });
    expect((await read('f', { line_offset: 1, limit: 1 })).output.text).toBe('b\n');
    expect((await read('f', { line_offset: 3 })).reason_code).toBe('invalid_range');
  });

  it('fences a continuation against a change', async () => {
    put({ f: numbered(3000) });
    const { suggested_call } = await bench.caller.ok('read_files', { items: [{ path: 'f' }] });
    put({ f: `new\n${numbered(3000)}` });
    const { items } = await bench.caller.ok(suggested_call.tool, suggested_call.arguments);
    expect(items[0].reason_code).toBe('stale_file_revision');
  });

  it('lets no long file crowd out a short one', async () => {
    put({ long: numbered(9000).replaceAll('line', 'a much longer line'), short: numbered(50) });
    const { items, suggested_call } = await bench.caller.ok('read_files', {
      items: [{ path: 'long' }, { path: 'short' }],
    });
    expect(items[1].output.text).toBe(numbered(50));
    expect(items[0].output.text.length).toBeGreaterThan(20_000);
    expect(suggested_call.arguments.items).toMatchObject([{ path: 'long', start_line: items[0].output.end_line + 1 }]);
  });

  it('derives the revision from the content alone', async () => {
    put({ a: 'same\n', b: 'same\n', c: 'same\r\n' });
    const [a, b, c] = await Promise.all(['a', 'b', 'c'].map(async (path) => (await read(path)).output.read_revision));
    expect(a).toBe(b);
    expect(a).not.toBe(c);
  });

  it('answers to read_file with flat arguments', async () => {
    put({ f: 'a\nb\n' });
    const sha256 = createHash('sha256').update('a\nb\n').digest('hex');
    expect(await bench.caller.ok('read_file', { path: 'f', start_line: 2 })).toMatchObject({ text: 'b\n', sha256 });
    expect((await bench.caller.fails('read_file', { path: 'absent' })).error_kind).toBe('not_found');
  });
});
