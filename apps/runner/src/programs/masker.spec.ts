import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { isUtf8 } from 'node:buffer';
import { seeded } from '../../../../test/support/fuzz.js';
import { Masker } from './masker.js';

const text = (constraints) => fc.string({ unit: fc.constantFrom('a', 'b', '.', '\n', 'é', '😀'), ...constraints });

/** From the left, the longest secret first. */
function maskWhole(input, secrets) {
  let masked = '';
  for (let at = 0; at < input.length;) {
    const longest = Math.max(
      0,
      ...secrets.filter((secret) => input.startsWith(secret, at)).map(({ length }) => length),
    );
    masked += longest ? '[redacted]' : input[at];
    at += longest || 1;
  }
  return masked;
}

it('masks the same however the stream is cut, and passes on only whole characters', () => {
  const secrets = fc.array(text({ minLength: 1, maxLength: 4 }), { maxLength: 3 });
  const cuts = fc.array(fc.integer({ min: 1, max: 6 }), { maxLength: 30, size: 'max' });
  fc.assert(
    fc.property(text({ maxLength: 40, size: 'max' }), secrets, cuts, (input, secrets, cuts) => {
      const masker = new Masker(secrets);
      const bytes = Buffer.from(input);
      let at = 0;
      const pieces = [...cuts, bytes.length].map((size) => masker.push(bytes.subarray(at, (at += size))));
      pieces.push(masker.end());
      expect(Buffer.concat(pieces).toString()).toBe(maskWhole(input, secrets));
      expect(pieces.every((piece) => isUtf8(piece))).toBe(true);
    }),
    seeded(2000),
  );
});

it('holds back nothing that cannot become a secret, and keeps bytes that are not text', () => {
  const prompt = Buffer.from('\xff\xfe Name: ', 'latin1');
  expect(new Masker(['secret-value']).push(prompt)).toEqual(prompt);
});
