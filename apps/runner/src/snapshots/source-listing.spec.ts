import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { seeded } from '../../../../test/support/fuzz.js';
import { ListedPaths } from './source-listing.js';

const NAMES = ['a', 'aa', 'ab', 'b', 'lib/a', 'lib/b'];
const ALL = [...NAMES, ...NAMES.map((name) => `lib/${name}`)];
const record = fc.tuple(fc.constantFrom('? ', 'H 100644 f00d 0\t', 'M 100644 f00d 2\t'), fc.constantFrom(...NAMES));
const listing = fc.dictionary(fc.constantFrom('', 'lib/'), fc.array(record, { maxLength: 5 }));

it('follows any run of listings, and names every path that came or went', () => {
  const follows = fc.property(fc.array(listing), (listings) => {
    const listed = new ListedPaths();
    for (const parts of listings.map((byMount) => Object.entries(byMount))) {
      const before = ALL.filter((path) => listed.has(path));
      const affected = listed.update(
        parts.map(([mount, records]) => ({
          mount,
          output: Buffer.from(records.map(([tag, name]) => `${tag}${name}\0`).join('')),
        })),
      );
      const paths = new Set(parts.flatMap(([mount, records]) => records.map(([, name]) => mount + name)));
      expect(new Set(ALL.filter((path) => listed.has(path)))).toEqual(paths);
      expect(listed.size).toBe(paths.size);
      expect(ALL.filter((path) => before.includes(path) !== paths.has(path) && !affected.has(path))).toEqual([]);
    }
  });
  fc.assert(follows, seeded(300));
});
