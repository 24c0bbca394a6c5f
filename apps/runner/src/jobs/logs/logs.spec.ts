import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { join } from 'node:path';
import { mkdirSync } from 'node:fs';
import { folder } from '../../../../../test/support/folders.js';
import { seeded } from '../../../../../test/support/fuzz.js';
import { excerpt } from './excerpt.js';
import { JobLog } from './job-log.js';
import { readPage } from './log-page.js';
import { LogWriter } from './log-writer.js';

function logOf(text) {
  const dir = folder();
  const writer = new LogWriter(dir, 'stdout', { bytesLeft: Infinity });
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += 50_000) writer.write(bytes.subarray(at, at + 50_000));
  writer.close();
  return JobLog.open(dir, 'stdout');
}

const size = (text) => Buffer.byteLength(JSON.stringify(text));
const word = (number) => number.toString(26).replace(/\w/g, (digit) => String.fromCharCode(97 + parseInt(digit, 26)));
const unlikeLines = (count) => Array.from({ length: count }, (_, at) => `compiling ${word(at)}`);

const piece = fc.string({ unit: fc.constantFrom('a', '7', '\n', '"', '\0', 'é', '😀', 'error '), maxLength: 12 });
const output = fc
  .array(fc.tuple(piece, fc.constantFrom(1, 20, 600, 9000)), { maxLength: 6 })
  .map((parts) => parts.map(([text, times]) => text.repeat(times)).join(''));

describe('an excerpt', () => {
  it('fits its size, cuts between characters, and is the whole text when that fits', async () => {
    const tailLines = fc.option(fc.integer({ min: 1, max: 200 }), { nil: undefined });
    await fc.assert(
      fc.asyncProperty(output, fc.integer({ min: 512, max: 12_000 }), tailLines, async (text, maxBytes, tail) => {
        const shown = await excerpt(await logOf(text), 0, maxBytes, tail);
        expect(size(shown.text)).toBeLessThanOrEqual(maxBytes);
        expect(shown.text).not.toMatch(/[\ufffd\p{Cs}]/u);
        if (!shown.truncated) expect(shown.text).toBe(text);
        if (!tail) expect(shown.truncated).toBe(size(text) > maxBytes);
      }),
      seeded(150),
    );
  });

  it.each([2000, 200_000])('of %d unlike lines keeps both ends and the errors, and numbers its gaps', async (count) => {
    const lines = unlikeLines(count);
    lines[count / 2] = 'FAILED tests/test_é.py';
    lines[count / 2 + 300] = '\x1b[31mTypeError\x1b[0m: x is not a function';
    const { text } = await excerpt(await logOf(`${lines.join('\n')}\n`), 0, 4000);
    const filledIn = text.split('\n').flatMap((line) => {
      const [, first, last] = /^\[… lines (\d+)-(\d+) omitted\]$/.exec(line) ?? [];
      return first ? lines.slice(Number(first) - 1, Number(last)) : [line];
    });
    expect(filledIn.join('\n')).toBe(lines.with(count / 2 + 300, 'TypeError: x is not a function').join('\n'));
    expect(text).toMatch(/^compiling a\n.*FAILED tests\/test_é.py.*TypeError: x/s);
    expect(text.endsWith(lines.at(-1))).toBe(true);
  });

  it('gives one long line the room that the short ones leave', async () => {
    const short = unlikeLines(50).join('\n');
    const { text } = await excerpt(await logOf(`${short}\n${'x'.repeat(50_000)}\n${short}`), 0, 12_000);
    expect(text.replace(/x{4000,}\[…\]x{4000,}/, 'long')).toBe(`${short}\nlong\n${short}`);
  });
});

describe('pages', () => {
  it('join up to the whole log', async () => {
    const limits = fc.record({
      limit: fc.integer({ min: 500, max: 5000 }),
      maxBytes: fc.integer({ min: 4000, max: 24_000 }),
    });
    await fc.assert(
      fc.asyncProperty(output, limits, async (text, limits) => {
        const log = await logOf(text);
        let joined = '';
        for (let next = { line: 1 }; next;) {
          const page = await readPage(log, { ...limits, startLine: next.line, startByte: next.byte });
          expect(size(page.text)).toBeLessThanOrEqual(limits.maxBytes);
          joined += page.text;
          next = page.next;
        }
        expect(joined).toBe(text);
      }),
      seeded(40),
    );
  });

  it('go on past bytes that the disk would not take', async () => {
    const dir = join(folder(), 'late');
    const writer = new LogWriter(dir, 'stdout', { bytesLeft: Infinity });
    writer.write(Buffer.from('one\ntwo\n'));
    mkdirSync(dir);
    writer.write(Buffer.from('three\n'));
    writer.close();
    const log = await JobLog.open(dir, 'stdout');
    expect(log.droppedBytes).toBe(8);
    expect(await readPage(log, { startLine: 1, limit: 9, maxBytes: 999 })).toEqual({ text: 'three\n', startLine: 3 });
  });
});
