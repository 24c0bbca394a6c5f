import { expect, test } from '@jest/globals';
import { Screen } from './screen.js';

/** The log of a program that pauses after each of these. */
async function logOf(...bursts: string[]) {
  let log = '';
  const screen = new Screen(
    (text) => (log += text),
    () => undefined,
  );
  for (const burst of bursts) {
    await screen.write(Buffer.from(burst.replaceAll('\n', '\r\n')));
    screen.flush();
  }
  return log;
}

const count = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => `${from + at}\n`).join('');

test.each([
  ['colours and accents', ['\x1b[31mrouge é 日本\x1b[0m\n'], 'rouge é 日本\n'],
  ['an answered prompt', ['Name: ', 'Ada\n', 'Hi\n'], 'Name: Ada\nHi\n'],
  ['progress with no pause', ['1%\r50%\r100%\n'], '100%\n'],
  ['progress with a pause', ['go\n1%', '\r100%\n'], 'go\n1%\n100%\n'],
  ['text that is placed', ['\x1b[2;5Hb\x1b[1;1Ha'], 'a\n    b'],
  ['a menu', ['Pick\n> a\n  b', '\x1b[A\r  a\n> b'], 'Pick\n> a\n  b\n[screen redrawn]\n  a\n> b'],
  ['a redraw that changes nothing', ['a\nb', '\x1b[Ha\nb'], 'a\nb'],
  ['a cleared screen', ['one\n\x1b[H\x1b[2J\x1b[3Jtwo\n'], 'one\ntwo\n'],
  ['a reset', [`${count(0, 50)}\x1bc${count(50, 100)}`], count(0, 100)],
  ['a clear after scrolling', [`${count(0, 50)}\x1b[H\x1b[2J\x1b[3J`, count(50, 100)], count(0, 100)],
  [
    'a full-screen program',
    ['$ vi\n\x1b[?1049h\x1b[Htitle\none', '\rtwo', '\x1b[?1049ldone\n'],
    '$ vi\ntitle\none\n[screen redrawn]\ntitle\ntwo\ndone\n',
  ],
  ['more lines than it remembers', [count(0, 30), count(30, 45), count(45, 9000)], count(0, 9000)],
  ['a wrapped line', [`${'x'.repeat(119)} y${'z'.repeat(9000)}`, '!\n'], `${'x'.repeat(119)} y${'z'.repeat(9000)}!\n`],
  ['a line with no end', ['x'.repeat(600_000)], 'x'.repeat(600_000)],
])('%s', async (_, bursts, log) => expect(await logOf(...bursts)).toBe(log));

test('a program that asks where the cursor is gets its answer', async () => {
  const replies: string[] = [];
  await new Screen(
    () => undefined,
    (reply) => replies.push(reply),
  ).write(Buffer.from('ab\x1b[6n'));
  expect(replies).toEqual(['\x1b[1;3R']);
});
