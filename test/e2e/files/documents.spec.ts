import { describe, expect, it } from '@jest/globals';
import { truncateSync } from 'node:fs';
import { bomb, codeCell, notebook, pdf, png } from '../../support/documents.js';
import { githubToken } from '../../support/made-up-secrets.js';
import { replacing, workbench } from './workbench.js';

const MIB = 1024 * 1024;
const bench = workbench();
const { put, read, at } = bench;
const readAll = async (...paths: string[]) => bench.caller.ok('read_files', { items: paths.map((path) => ({ path })) });
const refusal = (reason_code: string, cause: string) => ({ reason_code, error: expect.stringContaining(cause) });

/** Follows continuations to their end. */
async function texts(item: object, max_result_bytes: number) {
  const found = [];
  for (let next = { items: [item], max_result_bytes }; next;) {
    const { items, suggested_call } = await bench.caller.ok('read_files', next);
    found.push(items[0].output.text);
    next = suggested_call?.arguments;
  }
  return found;
}

describe('an image', () => {
  it('comes as an image block beside the text of other files, whatever its name', async () => {
    put({ 'shot.dat': png(3, 2), 'text.png': 'GIF89a is a format\n' });
    const { content, output } = await bench.caller.call('read_files', {
      items: [{ path: 'shot.dat' }, { path: 'text.png' }],
    });
    expect(content.slice(1)).toEqual([{ type: 'image', mimeType: 'image/png', data: png(3, 2).toString('base64') }]);
    expect(output.items[0].output).toEqual({ width: 3, height: 2, read_revision: expect.any(String) });
    expect(output.items[1].output.text).toBe('GIF89a is a format\n');
  });

  it('waits for the next call when others fill the result', async () => {
    put({ 'a.png': png(1, 1, 2 * MIB), 'b.png': png(1, 1, 2 * MIB), 'c.png': png() });
    const { items, suggested_call } = await readAll('a.png', 'b.png', 'c.png');
    expect(items.map(({ output }) => output?.width)).toEqual([1, undefined, 1]);
    expect(suggested_call.arguments.items).toEqual([{ path: 'b.png' }]);
  });

  it('is refused if a model would refuse it, and can still be deleted', async () => {
    put({ 'heavy.png': png(1, 1, 4 * MIB), 'bomb.png': png(60_000, 60_000), 'cut.png': png().subarray(0, 50) });
    expect((await readAll('heavy.png', 'bomb.png', 'cut.png')).items).toMatchObject([
      refusal('too_large', '3.5 MiB'),
      refusal('too_large', '60000×60000'),
      refusal('invalid_document', 'damaged'),
    ]);
    expect((await bench.change({ kind: 'delete', ...(await bench.seen('heavy.png')) })).changed).toBe(true);
  });
});

describe('a PDF', () => {
  it('is read by pages, with secrets masked', async () => {
    put({ 'a.PDF': pdf([['Café', 'two'], [], [`key ${githubToken()}`]]) });
    const last = '--- page 3 ---\nkey ghp_[redacted]\n';
    const [whole, third, beyond, odd] = (
      await bench.caller.ok('read_files', {
        items: [undefined, '3-', '4', '1,3'].map((pages) => ({ path: 'a.PDF', pages })),
      })
    ).items;
    expect(whole.output).toMatchObject({
      text: `--- page 1 ---\nCafé\ntwo\n--- page 2 ---\n[no text: the page is blank or a picture]\n${last}`,
      pages: '1-3',
      total_pages: 3,
      secrets_masked: true,
    });
    expect(third.output).toMatchObject({ text: last, pages: '3' });
    expect([beyond, odd]).toMatchObject([refusal('invalid_range', 'has 3 pages'), refusal('invalid_range', '"3-5"')]);
  });

  it('is continued inside a page and across pages, to the end of the range', async () => {
    const lines = (page: number) => Array.from({ length: 50 }, (_, line) => `Line ${line} of page ${page} goes on`);
    put({ 'a.pdf': pdf([1, 2, 3, 4, 5].map(lines)) });
    const found = await texts({ path: 'a.pdf', pages: '2-4' }, 2200);
    expect(found.length).toBeGreaterThan(2);
    expect(found.join('')).toBe([2, 3, 4].map((page) => `--- page ${page} ---\n${lines(page).join('\n')}\n`).join(''));
  });

  it('says when it is damaged or locked', async () => {
    const key = `<${'ab'.repeat(32)}>`;
    const lock = `/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`;
    put({ 'cut.pdf': '%PDF-1.4\n1 0 obj', 'locked.pdf': pdf([['a']], lock) });
    expect((await readAll('cut.pdf', 'locked.pdf')).items).toMatchObject([
      refusal('invalid_document', 'damaged'),
      refusal('invalid_document', 'password'),
    ]);
  });
});

describe('a notebook', () => {
  const plot = { output_type: 'display_data', data: { 'image/png': 'A'.repeat(200_000), 'text/plain': ['<Figure>'] } };
  const stream = (text: string) => ({ output_type: 'stream', name: 'stdout', text });

  it('is read as cells, with outputs summarised', async () => {
    const error = { output_type: 'error', ename: 'KeyError', evalue: "'a'", traceback: ['\x1b[31mline 1\x1b[0m'] };
    const cells = [
      { cell_type: 'markdown', source: `# Café ![](data:image/png;base64,${'A'.repeat(999)})` },
      codeCell('plot(a)\nd["a"]', stream('1%\r50%'), stream('\r100%\n'), plot, error),
      codeCell('loop()', ...Array(20).fill(plot), error),
      null,
    ];
    put({ 'a.ipynb': `\ufeff${notebook(...cells).replaceAll('\n', '\r\n')}` });
    const { output } = await read('a.ipynb', { start_line: 1 });
    expect(output).toMatchObject({ cells: '1-4', total_cells: 4, note: expect.stringContaining('raw: true') });
    const [first, second, third, fourth] = output.text.split(/^(?=--- cell)/m);
    expect(first).toBe('--- cell 1: markdown, raw lines 5 ---\n# Café ![](data:image/png;base64,…)\n');
    expect(second.replace(/.*\n/, '')).toBe(
      `plot(a)\nd["a"]\n[stdout]\n100%\n[output; not shown: image/png]\n<Figure>\n[error]\nline 1\nKeyError: 'a'\n`,
    );
    expect(third).toContain('[15 more outputs]\n[error]\n');
    expect(fourth).toBe('--- cell 4: unknown ---\n');
  });

  it('shows no part of a secret where an output is cut', async () => {
    const token = githubToken();
    put({ 'a.ipynb': notebook(codeCell('a', stream(`${'-'.repeat(379)} ${token} ${'-'.repeat(5000)} end`))) });
    const { output } = await read('a.ipynb');
    expect(output.text).toMatch(/- ghp_\[redacted\]\[… \d+ characters left out\]\n-+ end\n$/);
    expect(output.secrets_masked).toBe(true);
  });

  it('is continued inside a long line', async () => {
    put({ 'a.ipynb': notebook(codeCell('a'), codeCell(`b = "${'é '.repeat(700)}"`), codeCell('c')) });
    expect((await texts({ path: 'a.ipynb' }, 2000)).join('')).toBe((await read('a.ipynb')).output.text);
  });

  it('is edited through the raw lines that a cell names', async () => {
    put({ 'a.ipynb': notebook(codeCell('plot(a)', plot), codeCell('a = 1\nprint("a")')) });
    const [, from, to] = /raw lines (\d+)-(\d+)/.exec((await read('a.ipynb', { cells: '2' })).output.text).map(Number);
    const { text } = (await read('a.ipynb', { start_line: from, limit: to - from + 1 })).output;
    expect(text).toBe('   "source": [\n    "a = 1\\n",\n    "print(\\"a\\")"\n   ]\n');
    expect((await read('a.ipynb', { raw: true, limit: 2 })).output.text).toBe('{\n "cells": [\n');

    const missed = await bench.refused(replacing('a.ipynb', 'print("a")', 'b'));
    expect(JSON.stringify(missed)).toContain('"raw":true');
    await bench.change(replacing('a.ipynb', '\\"a\\"', '\\"b\\"'));
    expect((await read('a.ipynb')).output.text).toContain('print("b")');

    expect((await bench.change(replacing('a.ipynb', 'a = 1', 'a = 1\nb = 2'))).new_errors).toMatchObject([
      { line: from + 1 },
    ]);
    expect((await read('a.ipynb', { limit: 2 })).output.text).toBe('{\n "cells": [\n');
  });
});

describe('past a limit', () => {
  it('a file of any size is refused without being read', async () => {
    const files = { 'a.png': png(), 'a.pdf': pdf([['a']]), 'a.ipynb': notebook(codeCell('a'.repeat(9000))) };
    put(files);
    // Hashing these would outlast the call.
    for (const path of Object.keys(files)) truncateSync(at(path), 200 * 1024 * MIB);
    expect((await readAll(...Object.keys(files))).items).toMatchObject(
      ['3.5 MiB', '64 MiB', 'raw: true'].map((cause) => refusal('too_large', cause)),
    );
  });

  it('a file that inflates, or fills the memory cap, is refused, and the rest can be read', async () => {
    put({ 'bomb.pdf': pdf([bomb(4096), ['Sound']]), 'bomb.ipynb': `{"cells":[${'{},'.repeat(15_000_000)}{}]}` });
    expect(await read('bomb.pdf')).toMatchObject(refusal('too_large', 'inflates to over 64 MiB'));
    expect(await read('bomb.ipynb')).toMatchObject(refusal('too_large', '512 MiB of memory'));
    expect((await read('bomb.pdf', { pages: '2' })).output.text).toBe('--- page 2 ---\nSound\n');
  });
});
