import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { appended } from './transcript.js';

const shown = (chunks: string[]) =>
  chunks
    .reduce((all, text) => appended(all, { skipped: false, pieces: [{ stream: 'stdout', text }] }), [])
    .map(({ text }) => text)
    .join('');

test('a progress line shows only its last state, however its output was cut up', () => {
  const output = 'start\r\n10%\r50%\r\r100%\ndone\n';
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: output.length - 1 })).map((all) => all.sort((a, b) => a - b));
  fc.assert(
    fc.property(cuts, (at) => {
      expect(shown([0, ...at].map((from, n) => output.slice(from, at[n])))).toBe('start\n100%\ndone\n');
    }),
    { seed: 1 },
  );
});
