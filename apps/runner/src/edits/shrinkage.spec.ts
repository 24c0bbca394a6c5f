import { expect, it } from '@jest/globals';
import { entryOf } from './entry.js';
import { shrinkageWarnings } from './shrinkage.js';

const lines = (count: number, end = '\n') =>
  `const somethingLong = compute(something, somethingElse);${end}`.repeat(count);
const entry = (text?: string) => (text === undefined ? undefined : entryOf(Buffer.from(text)));
const warned = (before?: string, after?: string) =>
  shrinkageWarnings([{ path: 'f', before: entry(before), after: entry(after) }])[0]?.split('. If')[0];

it.each([
  ['most of a long file', lines(3000), lines(2), 'f lost 2998 of its 3000 lines'],
  ['all of it', lines(50), '', 'f lost 50 of its 50 lines'],
  ['the same with CRLF and no last line ending', lines(100, '\r\n').trimEnd(), 'a\r\nb', 'f lost 98 of its 100 lines'],
  ['exactly half', lines(200), lines(100), undefined],
  ['most of a short file', lines(50), lines(1), undefined],
  ['a deleted file', lines(3000), undefined, undefined],
  ['a new file', undefined, '// ... rest unchanged\n', undefined],
  [
    'a file that had such a comment before',
    `// rest unchanged\n${lines(9)}`,
    `// rest unchanged\n${lines(8)}`,
    undefined,
  ],
  ['a spread of a variable named rest', lines(9), `${lines(7)}  ...rest,\n`, undefined],
])('%s', (_, before, after, warning) => expect(warned(before, after)).toBe(warning));

it.each([
  '// ... rest of the file unchanged',
  '  # Rest unchanged',
  '// ... rest of the file',
  '// rest of the code here\r',
  '# ... (unchanged)',
  `${' '.repeat(24)}// ... existing code`,
  '/* ... existing code ... */',
  '<!-- the rest of the page stays the same -->',
  '-- remaining queries omitted',
  '{/* … other fields … */}',
])('a few lines lost to %s', (comment) =>
  expect(warned(lines(9), `${lines(5)}${comment}\n`)).toBe('f lost 3 of its 9 lines, and a comment stands for them'),
);
