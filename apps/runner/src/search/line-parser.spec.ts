import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { seeded } from '../../../../test/support/fuzz.js';
import { Masks } from '../masking/masks.js';
import { LineParser } from './line-parser.js';
import { comparePaths } from './path-order.js';

const textOf = (letters, maxLength) => fc.string({ unit: fc.constantFrom(...letters), maxLength, size: 'max' });
const side = textOf('a1:-é姓😀', 200);
const record = fc.record({
  path: textOf('a1:-\né', 8),
  before: side,
  after: side,
  ending: fc.constantFrom('\n', '\r\n'),
});

test('wherever the output is cut, each line gives its path and whole characters around its match', () => {
  const property = fc.property(
    fc.array(record, { maxLength: 4 }),
    fc.integer({ min: 1, max: 300 }),
    (records, size) => {
      const output = Buffer.from(
        records
          .map(
            ({ path, before, after, ending }) =>
              `./${path}\x007:${Buffer.byteLength(before) + 1}:${before}X${after}${ending}`,
          )
          .join(''),
      );
      const lines = [];
      const parser = new LineParser((line) => lines.push(line), new Masks([]));
      for (let at = 0; at < output.length; at += size) parser.write(output.subarray(at, at + size));

      expect(lines).toMatchObject(records.map(({ path }) => ({ path, number: 7, isMatch: true })));
      for (const [at, { before, after }] of records.entries()) {
        const [whole, { text }] = [`${before}X${after}`, lines[at]];
        if (Buffer.byteLength(whole) <= 240) expect(text).toBe(whole);
        const [shownBefore, shownAfter] = text.replaceAll('…', '').split('X');
        expect(before.endsWith(shownBefore) && after.startsWith(shownAfter)).toBe(true);
        expect([text.startsWith('…'), text.endsWith('…')]).toEqual([shownBefore !== before, shownAfter !== after]);
        expect(Buffer.byteLength(text)).toBeLessThanOrEqual(246);
      }
    },
  );
  fc.assert(property, seeded(300));
});

test('paths sort by the bytes of each name in turn', () => {
  const path = textOf('a./-é\uff21😀😁', 5);
  const bytes = (text) => Buffer.from(text.replaceAll('/', '\0'));
  const property = fc.property(path, path, (a, b) => Math.sign(comparePaths(a, b)) === bytes(a).compare(bytes(b)));
  fc.assert(property, seeded(2000));
});
