import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { seeded } from '../../../../test/support/fuzz.js';
import type { Project } from '../projects/project.js';
import { typescript } from './languages/typescript.js';
import { withEdits } from './rename/plan-rename.js';
import { Source } from './source.js';

const filler = fc.string({ unit: fc.constantFrom(' ', '\t', 'é', '😀', '\n', '\r\n', '\r;', '\u2028', '中') });
const ENCODINGS = [
  (text: string) => Buffer.from(text),
  (text: string) => Buffer.from(`\ufeff${text}`),
  (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
];

it("turns a server's positions into a tool's, and its edits into the same bytes around a new name", () => {
  const property = fc.property(fc.array(filler, { minLength: 2 }), fc.constantFrom(...ENCODINGS), (parts, encode) => {
    const source = new Source({ root: '/p' } as Project, typescript, 'a.ts', encode(parts.join('old')));
    const edits = parts.slice(1).map((_, index) => {
      const before = parts.slice(0, index + 1).join('old');
      const [serverLines, lines] = [before.split(/\r\n|[\n\r\u2028]/), before.split('\n')];
      const start = { line: serverLines.length - 1, character: serverLines.at(-1)!.length };
      const point = { line: lines.length, column: [...lines.at(-1)!].length + 1 };
      expect(source.pointAt(source.offsetOf(start))).toEqual(point);
      expect(source.positionAt(source.offsetOfPoint(point))).toEqual(start);
      return { range: { start, end: { ...start, character: start.character + 3 } }, newText: 'ne𝒲' };
    });
    expect(withEdits(source, edits.reverse())).toEqual(encode(parts.join('ne𝒲')));
  });
  fc.assert(property, seeded(300, 8));
});
