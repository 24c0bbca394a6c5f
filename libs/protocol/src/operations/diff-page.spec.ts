import { describe, expect, it } from '@jest/globals';
import { applyPatch, createTwoFilesPatch, parsePatch } from 'diff';
import fc from 'fast-check';
import { seeded } from '../../../../test/support/fuzz.js';
import { jsonBytes } from '../text.js';
import { DiffPage, type PageLimits } from './diff-page.js';

function diffOf(before: string, after: string) {
  return `diff --git a/f b/f\n${createTwoFilesPatch('a/f', 'b/f', before, after).replace(/^[^]*?\n(?=---)/, '')}`;
}

function pagesOf(diff: string, limits: PageLimits) {
  const pages = [];
  for (let offset = 0; offset < diff.length;) {
    const { text, reached } = new DiffPage(limits).take(diff, offset);
    expect(reached).toBeGreaterThan(offset);
    pages.push(text);
    offset = reached;
  }
  return pages;
}

const bodyOf = (page: string) => page.replace(/(^|(?<=\n))(diff --git .*\n--- .*\n\+\+\+ .*\n)?@@ .*\n/g, '');

describe('DiffPage', () => {
  const line = fc.constantFrom('a\n', 'b\r\n', '\n', '@@ -1 +1 @@\n', 'diff --git a/f b/f\n', '\\ x\n', '"é😀\t\n');
  const file = fc.array(line, { maxLength: 60, size: 'max' }).map((lines) => lines.join(''));
  const limit = fc.option(fc.integer({ min: 1, max: 9 }), { nil: undefined });
  const limits = fc.record({ maxBytes: fc.integer({ min: 300, max: 900 }), maxHunks: limit, maxHunkLines: limit });

  it('drops no line, numbers every hunk truly and keeps to its limits', () => {
    const property = fc.property(file, file, fc.constantFrom('', 'end'), limits, (before, lines, last, chosen) => {
      const after = lines + last;
      fc.pre(before !== after);
      const diff = diffOf(before, after);
      const pages = pagesOf(diff, chosen);
      expect(pages.map(bodyOf).join('')).toBe(bodyOf(diff));
      for (const page of pages) {
        expect(jsonBytes(page) - 2).toBeLessThanOrEqual(chosen.maxBytes);
        const { hunks } = parsePatch(page)[0]!;
        expect(hunks.length).toBeLessThanOrEqual(chosen.maxHunks ?? Infinity);
        for (const hunk of hunks) {
          const side = (sign: string) =>
            hunk.lines.filter((text) => text[0] === sign || text[0] === ' ').map((text) => text.slice(1));
          expect(
            before
              .split('\n')
              .slice(hunk.oldStart - 1)
              .slice(0, hunk.oldLines),
          ).toEqual(side('-'));
          expect(
            after
              .split('\n')
              .slice(hunk.newStart - 1)
              .slice(0, hunk.newLines),
          ).toEqual(side('+'));
        }
      }
    });
    fc.assert(property, seeded(200));
  });

  it('leaves a diff that fits able to apply', () => {
    const [page] = pagesOf(diffOf('a\nb\n', 'a\nc'), { maxBytes: 1000 });
    expect(applyPatch('a\nb\n', page!)).toBe('a\nc');
  });

  it('spreads a line longer than a page over several, between characters', () => {
    const long = '😀"\x01'.repeat(2000);
    const pages = pagesOf(diffOf('', long), { maxBytes: 1000 });
    for (const page of pages) expect(jsonBytes(page) - 2).toBeLessThanOrEqual(1000);
    const pieces = pages.map((page) => bodyOf(page).split('\n')[0]!.slice(1));
    expect(pieces.join('')).toBe(long);
    expect(pieces.some((piece) => /\p{Cs}/u.test(piece))).toBe(false);
  });
});
