import { setImmediate as nextTurn } from 'node:timers/promises';

const ITEMS_PER_TURN = 500;

/** Visits a list that may be very long, letting other requests be served meanwhile. */
export async function inTurns<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let visited = 0;
  for (const item of items) {
    visit(item);
    if (++visited % ITEMS_PER_TURN === 0) await nextTurn();
  }
}

export async function filterInTurns<Item>(items: Iterable<Item>, keep: (item: Item) => boolean): Promise<Item[]> {
  const kept: Item[] = [];
  await inTurns(items, (item) => keep(item) && kept.push(item));
  return kept;
}
