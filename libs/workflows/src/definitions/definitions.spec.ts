import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { damaged, seeded, withoutHanging } from '../../../../test/support/fuzz.js';
import { readLibrary } from '../authoring/read-library.js';
import { fillText } from '../conditions/templates.js';
import { Library } from './library.js';
import { Markdown } from './markdown.js';
import { parseTechnique } from './parse-technique.js';
import { DefinitionError, attempt } from './problems.js';
import { YamlFile } from './yaml-file.js';

const { files } = await readLibrary(fileURLToPath(new URL('../../../../workflows', import.meta.url)));
const PIECES = [
  '\n## ',
  '\n### ',
  '\n- ',
  '\n---\n',
  '```',
  '](',
  '{',
  '[',
  ': ',
  '&a ',
  '*a',
  '!!',
  '::',
  '__proto__',
];

test('a workflow with a damaged file loads, or says where the fault is', () => {
  const own = [...files].filter(([file]) => /^(fix-bug|farhand)\//.test(file));
  const changes = fc.oneof(...own.map(([file, text]) => fc.tuple(fc.constant(file), damaged([text], ...PIECES))));
  const outcomes = new Set();
  const property = fc.property(changes, ([file, text]) => {
    const loaded = file.includes('/techniques/')
      ? attempt(() => parseTechnique(file, text))
      : new Library(new Map([...files, [file, text]])).load('fix-bug');
    outcomes.add(loaded instanceof DefinitionError);
    if (loaded instanceof DefinitionError) expect(loaded.message).toMatch(/\.(yaml|md):\d+/);
  });
  fc.assert(property, seeded(100));
  expect(outcomes.size).toBe(2);
});

test('Markdown of very many parts does not hold the server', () => {
  const text = `---\nmetadata: {version: 1}\n---\n## Capability\nx\n## Protocol\n${'### a\n- b\n'.repeat(15_000)}`;
  expect(withoutHanging(() => parseTechnique('w/techniques/a.md', text)).protocol).toHaveLength(15_000);
  const heading = new Markdown(`# a${']('.repeat(200_000)}`);
  expect(withoutHanging(() => heading.anchored('a'))).toBe(heading.sections[0]);
});

test('a text that repeats a large variable is refused before it fills the memory', () => {
  expect(() => fillText('{a}'.repeat(1000), { a: 'x'.repeat(1_000_000) })).toThrow('With {a} filled in');
});

test.each([
  ['a: 1\nb:\n  c: 1\n  c: 2\n', /a\.yaml:4.*keys must be unique/],
  ['&a [*a]', /nested more than 64 deep/],
  ['a: 1\n'.repeat(100_001), /over 500000 characters/],
])('YAML that cannot be used is refused with the cause (%#)', (text, cause) => {
  expect(() => new YamlFile('a.yaml', text).read(z.unknown())).toThrow(cause);
});
