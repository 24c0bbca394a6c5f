import fc from 'fast-check';
import { runInNewContext } from 'node:vm';

/** The parameters of a property. `FUZZ_SEED` and `FUZZ_RUNS` take it deeper than every run of the suite can afford. */
export function seeded(numRuns: number, seed = 1) {
  return { seed: Number(process.env.FUZZ_SEED ?? seed), numRuns: Number(process.env.FUZZ_RUNS ?? numRuns) };
}

/** None is an address or an absolute path, so whatever is done with one stays in the project. */
export const oddText = fc.constantFrom(
  ...['', ' ', '.', 'a.txt', 'a.txt/b', 'src', 'src/', 'HEAD', '-', '--help', '*', '(', '[a-', '\\', '%', '%zz', "'"],
  ...['{a}', '\0', 'a\0b', '\n', 'a\r\nb', '\ud800', '\ufeffa', 'e\u0301', '😀', '__proto__', 'constructor'],
  ...['0', '-1', '1e99', 'a'.repeat(300), 'é'.repeat(3000)],
  ...['@@ -1 +1 @@\n', '*** Begin Patch\n*** End Patch', '--- a/a.txt\n+++ b/a.txt\n'],
);

const oddValue = fc.oneof(
  oddText,
  fc.constantFrom(undefined, null, true, 0, -1, 1.5, 2 ** 31, 2 ** 53 - 1, 1e99, [], [null], {}, { toString: 1 }),
);

/** A valid text with a few stretches cut, repeated or replaced, which gets further into a parser than noise does. */
export function damaged(samples: string[], ...pieces: string[]) {
  const piece = fc.oneof(
    fc.constantFrom('', '\n', '\r', '\r\n', ' ', '\t', '\0', '\ufeff', '\u2028', '"', '9'.repeat(20), ...pieces),
    fc.string({ unit: 'binary', maxLength: 4 }),
    fc.nat(),
  );
  const splice = fc.tuple(fc.noBias(fc.nat()), fc.constantFrom(0, 0, 1, 2, 7, 40), piece);
  return fc.tuple(fc.constantFrom(...samples), fc.array(splice, { maxLength: 4 })).map(([sample, splices]) =>
    splices.reduce((text, [place, cut, piece]) => {
      const at = place % (text.length + 1);
      const put = typeof piece === 'string' ? piece : text.slice(piece % (text.length + 1)).slice(0, 30);
      return text.slice(0, at) + put + text.slice(at + cut);
    }, sample),
  );
}

/** A function that gives a JSON text with one of its values, at any depth, replaced by an odd one or left out. */
export const reshaping = fc.tuple(fc.noBias(fc.nat()), oddValue).map(([place, odd]) => (json: string) => {
  let count = 0;
  JSON.parse(json, (_, value) => (count++, value));
  let left = place % count;
  return JSON.stringify(JSON.parse(json, (_, value) => (left-- === 0 ? odd : value))) ?? '';
});

/** Jest cannot time out code that never yields. This is for input on which quadratic work takes minutes. */
export function withoutHanging<Result>(work: () => Result): Result {
  return runInNewContext('work()', { work }, { timeout: 30_000 });
}
