import type { Masks } from '../../masking/masks.js';
import { withMasks } from '../../masking/sighting.js';

/** Masks a unified diff. A line keeps its sign, although `+` is also a letter of the keys that are masked. */
export function maskDiff(diff: string, masks: Masks): string {
  const spans = masks
    .spansIn(diff)
    .map(({ start, end }) => ({ start: diff[start - 1] === '\n' ? start + 1 : start, end }));
  return withMasks(diff, spans);
}
