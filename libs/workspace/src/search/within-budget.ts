import { jsonBytes } from '@farhand/protocol';

/** The first items that fit in `maxBytes` of JSON, and always one. */
export function withinBudget<Item>(items: Item[], maxBytes: number): Item[] {
  let bytes = 0;
  const firstOver = items.findIndex((item) => (bytes += jsonBytes(item) + 1) > maxBytes);
  return firstOver === -1 ? items : items.slice(0, Math.max(1, firstOver));
}
