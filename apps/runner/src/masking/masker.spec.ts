import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { isUtf8 } from 'node:buffer';
import { seeded } from '../../../../test/support/fuzz.js';
import { githubToken, noise, privateKey } from '../../../../test/support/made-up-secrets.js';
import { stripEscapes } from './escapes.js';
import { Masker } from './masker.js';
import { Masks } from './masks.js';

const key = privateKey();
const LETTERS = ['a', 'b', '.', '\n', 'é', '😀'];
const PIECES = [
  ...[...LETTERS, ' ', '\\n', '\r\n', '+', '"', '\x1b[31m', '\x1b]0;title\x07', '\x1b'],
  ...[
    githubToken(),
    'ghp_',
    'sk-',
    noise(36),
    'x://app:',
    '@db.acme.io',
    '@localhost',
    'SECRET_ACCESS_KEY= ',
    noise(40),
  ],
  ...[key.join('\n'), key[0], `${key[0]}\n`, `${key[1]}\n`, key.at(-2), key.at(-1), ' '.repeat(130)],
];

const text = (units: string[], constraints) => fc.string({ unit: fc.constantFrom(...units), ...constraints });

it.each([
  ['known values', LETTERS, 6],
  ['shapes', PIECES, 70],
])('masks %s the same however the stream is cut, and passes on only whole characters', (_, units, maxCut) => {
  const secrets = fc.array(text(LETTERS, { minLength: 1, maxLength: 5 }), { maxLength: 3 });
  const cuts = fc.array(fc.integer({ min: 1, max: maxCut }), { maxLength: 60, size: 'max' });
  fc.assert(
    fc.property(text(units, { maxLength: 30, size: 'max' }), secrets, cuts, (input, secrets, cuts) => {
      const masks = new Masks(secrets);
      const masker = new Masker(masks);
      const bytes = Buffer.from(input);
      let at = 0;
      const pieces = [...cuts, bytes.length].map((size) => masker.push(bytes.subarray(at, (at += size))));
      pieces.push(masker.end());
      const whole = masks.apply(stripEscapes(bytes.toString('latin1')));
      expect(Buffer.concat(pieces).toString('latin1')).toBe(whole);
      expect(pieces.every((piece) => isUtf8(piece))).toBe(true);
    }),
    seeded(1000),
  );
});

it.each(['\xff\xfe Name: ', 'Password:', 'Continue? y/n', 'Token (ghp_...): ', `Paste from ${key[0]}: `])(
  'holds back nothing of %j',
  (prompt) => {
    expect(new Masker(['secret-value']).push(Buffer.from(prompt, 'latin1')).toString('latin1')).toBe(prompt);
  },
);

it('releases a short ending on request, and still masks the rest if it was a secret', () => {
  const masker = new Masker(['no-one-knows']);
  const say = (words: string) => `${masker.push(Buffer.from(words))}|${masker.release()}`;
  expect([say('y/n'), say('o-one'), say('-knows at http://localhost:3000')]).toEqual([
    'y/|n',
    '|',
    '[redacted] at http://localhost:|3000',
  ]);
});

it('masks a secret that a colour divides', () => {
  const token = githubToken();
  const masker = new Masker([]);
  expect(
    masker.push(Buffer.from(`\x1b[01;31m\x1b[K${token.slice(0, 9)}\x1b[m\x1b[K${token.slice(9)}\n`)).toString(),
  ).toBe('ghp_[redacted]\n');
});
