import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { seeded } from '../../../../../test/support/fuzz.js';
import { editText } from './edit-text.js';
import { occurrences } from './occurrences.js';

const runs = seeded(1500, 11);
const joined = (parts: string[], maxLength = 12) =>
  fc.array(fc.constantFrom(...parts), { maxLength }).map((chosen) => chosen.join(''));
const utf16 = (text: string) => Buffer.from(text, 'utf16le');
/** Jest compares buffers byte by byte, which is far slower than comparing strings. */
const hex = (...buffers: Buffer[]) => buffers.map((bytes) => bytes.toString('hex')).join(' ');
const lf = (text: string) => text.replaceAll('\r\n', '\n');

const FORMS = [
  { bom: Buffer.of(), encode: (text: string) => Buffer.from(text.replaceAll('\ud800', '\xfc'), 'latin1') },
  { bom: Buffer.of(), encode: (text: string) => Buffer.from(text) },
  { bom: Buffer.of(0xef, 0xbb, 0xbf), encode: (text: string) => Buffer.from(text) },
  { bom: Buffer.of(0xff, 0xfe), encode: utf16 },
  { bom: Buffer.of(0xfe, 0xff), encode: (text: string) => utf16(text).swap16() },
];
const form = fc.constantFrom(...FORMS);
const surroundings = joined(['a', 'é', '\ud800', '\n', '\r\n', '\r', '\t', ' ']);
const body = joined(['a', 'b', '$&', '\n', '\r\n']);

describe('editText', () => {
  it('changes no byte outside a text edit, and only line endings inside it', async () => {
    const property = fc.asyncProperty(
      form,
      surroundings,
      body,
      body.map(lf),
      surroundings,
      async ({ bom, encode }, head, old, fresh, tail) => {
        const [before, after] = [Buffer.concat([bom, encode(`${head}<`)]), encode(`>${tail}`)];
        fc.pre(/\n/.test(head + old + tail) || !/\r/.test(head + tail));
        const edit = { kind: 'replace', find: `<${lf(old)}>`, text: `<${fresh}>` } as const;
        const result = await editText('f', Buffer.concat([before, encode(old), after]), [edit]);

        expect(hex(result.subarray(0, before.length), result.subarray(-after.length))).toBe(hex(before, after));
        const inside = result.subarray(before.length, -after.length).toString('latin1').replaceAll('\0', '');
        expect(lf(inside)).toBe(fresh);
        if (fresh === lf(old)) expect(inside).toBe(old);
      },
    );
    await fc.assert(property, runs);
  });

  it('changes no byte outside a range of lines', async () => {
    const line = fc
      .tuple(joined(['a', 'é', '\ud800', ' '], 3), fc.constantFrom('\n', '\r\n'))
      .map((parts) => parts.join(''));
    const lines = (minLength: number) => fc.array(line, { minLength, maxLength: 5 });
    const property = fc.asyncProperty(
      form,
      lines(0),
      lines(1),
      lines(0),
      body.map(lf),
      async ({ bom, encode }, head, old, tail, text) => {
        const [before, after] = [Buffer.concat([bom, encode(head.join(''))]), encode(tail.join(''))];
        const edit = { kind: 'lines', start: head.length + 1, length: old.length, text } as const;
        const result = await editText('f', Buffer.concat([before, encode(old.join('')), after]), [edit]);

        const end = result.length - after.length;
        expect(hex(result.subarray(0, before.length), result.subarray(end))).toBe(hex(before, after));
        const inside = result.subarray(before.length, end).toString('latin1').replaceAll('\0', '');
        expect(lf(inside)).toBe(text === '' || text.endsWith('\n') ? text : `${text}\n`);
      },
    );
    await fc.assert(property, runs);
  });

  it('treats a CRLF file exactly as its LF twin', async () => {
    const text = body.map(lf);
    const property = fc.asyncProperty(text, text, text, text, async (head, old, fresh, tail) => {
      const file = `${head}<${old}>${tail}\n`;
      const edit = { kind: 'replace', find: `<${old}>`, text: fresh } as const;
      const result = await editText('f', Buffer.from(file.replaceAll('\n', '\r\n')), [edit]);
      expect(result.toString()).toBe(`${head}${fresh}${tail}\n`.replaceAll('\n', '\r\n'));
    });
    await fc.assert(property, runs);
  });
});

it('occurrences finds what a search at every position finds', () => {
  const property = fc.property(joined(['a', 'b'], 30), joined(['a', 'b'], 5), fc.nat(5), (text, needle, from) => {
    fc.pre(needle !== '');
    const expected = [...text].flatMap((_, at) => (at >= from && text.startsWith(needle, at) ? [at] : []));
    expect([...occurrences(text, needle, from)]).toEqual(expected);
    expect([...occurrences([...text], [...needle], from)]).toEqual(expected);
  });
  fc.assert(property, runs);
});
