import { DomainError } from '@farhand/protocol';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { damaged, seeded, withoutHanging } from '../../../../../test/support/fuzz.js';
import { LineFinder } from './line-finder.js';
import { parsePatch } from './parse-patch.js';
import { patchText } from './patch-text.js';

const codex = (body: string) => `*** Begin Patch\n*** Update File: a\n${body}\n*** End Patch\n`;
const SAMPLES = [
  codex('*** Move to: b\n@@ one\n two\n-three\n+3\n@@\n four\n+five\n*** End of File\n*** Add File: c\n+new'),
  '--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n@@ -4 +4,2 @@\n-four\n+4\n+5\n\\ No newline at end of file\n',
  '```diff\ndiff --git "a/\\303\\251" b/b\nrename from "\\303\\251"\nrename to b\nindex 1234567..89abcde 100644\n' +
    '--- "a/\\303\\251"\n+++ b/b\n@@ -2,0 +3 @@\n+new\n```\n',
];
const FILES = ['one\ntwo\nthree\nfour\n', '\ufeffone\r\ntwo\r\nthree\r\nfour', ''];

test('a damaged patch is applied or refused with a next step', async () => {
  const patches = damaged(SAMPLES, '\n@@', '\n-', '\n+', '\n\\', '\n--- ', '\n+++ ', '\n*** ', '/dev/null', ',0');
  const outcomes = new Set();
  const property = fc.asyncProperty(patches, fc.constantFrom(...FILES), async (text, content) => {
    try {
      const { format, files } = parsePatch(text);
      for (const file of files)
        await patchText('a', Buffer.from(content), file, { format, matching: 'unique', warnings: [] });
      outcomes.add('applied');
    } catch (error) {
      if (!(error instanceof DomainError) || !error.next) throw error;
      outcomes.add(error.kind);
    }
  });
  await fc.assert(property, seeded(1000));
  expect([...outcomes]).toEqual(
    expect.arrayContaining(['applied', 'invalid_patch', 'invalid_hunk', 'context_mismatch']),
  );
});

test('a long run of spaces in an anchor, or of accents in a line, does not hold the runner', () => {
  const anchor = `${' '.repeat(500_000)}x`;
  expect(withoutHanging(() => parsePatch(codex(`@@ ${anchor}\n+a`))).files[0].hunks[0].anchors).toEqual([anchor]);
  const accents = `a${'\u0301'.repeat(500_000)}${'\u0323'.repeat(500_000)}`;
  expect(withoutHanging(() => new LineFinder([accents]).find(['b'], ['normalized']))).toBeUndefined();
});
