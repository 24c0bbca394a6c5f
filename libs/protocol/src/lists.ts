import { jsonBytes } from './text.js';

/** The first items whose JSON fits in this many bytes, and at least one. */
export function firstThatFit<Item>(items: Item[], bytes: number): Item[] {
  let left = bytes;
  const end = items.findIndex((item) => (left -= jsonBytes(item) + 1) < 0);
  return end < 0 ? items : items.slice(0, Math.max(end, 1));
}

/** The most that any one item may use of a budget, so that small ones stay whole and large ones split what is left. */
export function fairShare(sizes: number[], budget: number): number {
  let left = budget;
  for (const [served, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - served));
    if (size > share) return share;
    left -= size;
  }
  return budget;
}

/** For a list that a result leaves out when it is empty. */
export function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
