import { expect, test } from '@jest/globals';
import { noise, privateKey } from '../../../../../test/support/made-up-secrets.js';
import { Masks } from '../../masking/masks.js';
import { mayBeOfKey } from '../../masking/private-keys.js';
import { maskDiff } from './mask-diff.js';

const PHRASE = [1, 2, 3, 4].map((word) => noise(9, `word ${word}`)).join(' ');
const masks = new Masks([PHRASE]);

test('a heading shows no word of a secret, wherever Git cuts it', async () => {
  for (let lead = 30; lead <= 80; lead++) {
    const heading = `${'connect( '.repeat(9).slice(0, lead)}${PHRASE});`.slice(0, 80).trimEnd();
    const shown = await maskDiff(`@@ -9 +9 @@ ${heading}\n-a\n+b\n`, masks, []);
    expect(shown).toMatch(/^@@ -9 \+9 @@ [conet( ]{27,}(\[redacted\](\);)?)?…?\n-a\n\+b\n$/);
  }
});

const KEY = privateKey();
const withLastLine = (line: string) => KEY.with(-2, line);

test.each([
  ['bare', KEY, (line) => line],
  ['joined with a plus', KEY, (line) => `    "${line}\\n" +`],
  ['in strings, with no padding', withLastLine(noise(36, 'last')), (line) => `    "${line}\\n"`],
  ['with CRLF', KEY, (line) => `${line}\r`],
  ['with a very short last line', withLastLine('AQ=='), (line) => `    "${line}\\n"`],
])('a hunk shows nothing of a key %s, wherever it starts in it', async (_, key, write) => {
  const lines = key.map(write);
  const side = async () => Buffer.from(`${lines.join('\n')}\nretries = 1\n`);
  const hunkOf = (context) =>
    `@@ -9 +9 @@\n${context.map((line) => ` ${line}\n`).join('')}-retries = 1\n+retries = 2\n`;
  for (let start = 1; start < key.length - 1; start++) {
    const expected = [...key.slice(start, -1).map(() => '[redacted]'), key.at(-1)].map(write);
    expect(await maskDiff(hunkOf(lines.slice(start)), masks, [side])).toBe(hunkOf(expected));
  }
});

test('a word that follows a key is masked in no other line', async () => {
  const side = async () => Buffer.from(`KEY = "${KEY[0]}\\n${KEY[1]}"\nDEBUG = True\n`);
  const diff = `@@ -9 +9 @@\n SHA1 = "${'a1b2c3d4e5'.repeat(4)}"\n-ALLOW_ANYONE = False\n+ALLOW_ANYONE = True\n`;
  expect(await maskDiff(diff, masks, [side])).toBe(diff);
});

test('base64 is shown if its file holds no key, and hidden if the file cannot be read', async () => {
  const diff = `@@ -1 +1 @@\n-old\n+${KEY[2]}\n`;
  expect(await maskDiff(diff, masks, [async () => Buffer.from(KEY[2])])).toBe(diff);
  expect(await maskDiff(diff, masks, [async () => undefined])).toBe('@@ -1 +1 @@\n-old\n+[redacted]\n');
});

test.each([
  [`"${noise(22)}==\\n" +`, true],
  [`  '${noise(36)}\\r\\n',`, true],
  ['QxzLmTVbpw==\\n\\', true],
  ['const retries = options.retries;', false],
  // These would not end if the time grew with the square of the length.
  ['天地玄黄'.repeat(100_000), false],
  ['+++++=,'.repeat(50_000) + 'x', false],
])('a line that may be of a key is told from one that cannot be (%#)', (line, expected) => {
  expect(mayBeOfKey(line)).toBe(expected);
});
