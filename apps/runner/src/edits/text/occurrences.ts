/** Short enough that the engine's own search for it cannot turn quadratic. */
const PROBE_LENGTH = 32;

/**
 * Where a text occurs in a text, or a run of lines among lines, overlaps included. This is Knuth-Morris-Pratt,
 * because `indexOf` can take minutes over a long needle in a repetitive file.
 */
export function* occurrences<Sequence extends string | readonly string[]>(
  haystack: Sequence,
  needle: Sequence,
  from = 0,
): Generator<number> {
  const borders = new Int32Array(needle.length);
  const extend = (matched: number, item: string | undefined): number => {
    while (matched > 0 && item !== needle[matched]) matched = borders[matched - 1] ?? 0;
    return item === needle[matched] ? matched + 1 : 0;
  };
  for (let at = 1; at < needle.length; at++) borders[at] = extend(borders[at - 1] ?? 0, needle[at]);

  const probe = typeof needle === 'string' ? needle.slice(0, PROBE_LENGTH) : (needle[0] ?? '');
  for (let at = from, matched = 0; at < haystack.length; at++) {
    if (matched === 0) at = haystack.indexOf(probe, at);
    if (at < 0) return;
    matched = extend(matched, haystack[at]);
    if (matched < needle.length) continue;
    yield at + 1 - matched;
    matched = borders[matched - 1] ?? 0;
  }
}
