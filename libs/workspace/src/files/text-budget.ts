import { jsonBytes } from '@farhand/protocol';

const CALL_OVERHEAD = 300;
const ITEM_OVERHEAD = 300;
const MIN_TEXT_BYTES = 256;

/** What a read's result has left for text, beside each item's fields and its entry in a continuation. */
export function textBudget(resultBytes: number, items: { path: string }[]): number {
  const overhead = items.reduce((sum, { path }) => sum + ITEM_OVERHEAD + 2 * jsonBytes(path), CALL_OVERHEAD);
  return Math.max(resultBytes - overhead, MIN_TEXT_BYTES);
}
