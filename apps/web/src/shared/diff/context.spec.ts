import { expect, test } from '@jest/globals';
import { structuredPatch } from 'diff';
import fc from 'fast-check';
import { seeded } from '../../../../../test/support/fuzz.js';
import { inPairs, withContext } from './context.js';
import { parseDiff } from './parse-diff.js';

const textOf = (lines: string[]) => lines.map((line) => `${line}\n`).join('');
const hunksOf = (before: string[], after: string[]) =>
  parseDiff(
    structuredPatch('', '', textOf(before), textOf(after), '', '', { context: 3 })
      .hunks.map(
        (hunk) => `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@\n${textOf(hunk.lines)}`,
      )
      .join(''),
  );
const LINES = Array.from({ length: 60 }, (_, at) => `line ${at + 1}`);

test('with every gap open, each side is its whole file under its own numbers', () => {
  const edits = fc.array(fc.tuple(fc.nat(60), fc.nat(3), fc.integer({ min: 1, max: 3 })), {
    minLength: 1,
    maxLength: 4,
  });
  const property = fc.property(edits, (splices) => {
    const after = [...LINES];
    for (const [at, removed, added] of splices) after.splice(at, removed, ...Array<string>(added).fill(`new ${at}`));
    const blocks = withContext(hunksOf(LINES, after), after, Array<number>(9).fill(100));
    const pairs = inPairs(blocks.flatMap(({ lines }) => lines));
    const side = (at: number, name: string) =>
      pairs.flatMap((pair) => (pair[at]?.[name] ? [[pair[at][name], pair[at].text]] : []));
    expect([side(0, 'before'), side(1, 'after')]).toEqual(
      [LINES, after].map((lines) => lines.map((text, at) => [at + 1, text])),
    );
    expect(blocks.some(({ hasGap }) => hasGap)).toBe(false);
  });
  fc.assert(property, seeded(100));
});

test('a gap is offered only where there are lines', () => {
  const gaps = (at: number) =>
    withContext(hunksOf(LINES, LINES.with(at, 'new')), undefined, []).map(({ hasGap }) => hasGap);
  expect([gaps(0), gaps(30), gaps(59)]).toEqual([
    [false, true],
    [true, true],
    [true, false],
  ]);
});
