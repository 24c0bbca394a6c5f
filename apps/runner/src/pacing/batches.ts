const AT_ONCE = 16;

/** It fails only once nothing is still running, so that a rollback can follow. */
export async function together<Result>(running: Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(running);
  return Promise.all(running);
}

/** Works on a few items at a time, `together`. */
export async function inBatches<Item, Result>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += AT_ONCE) {
    const running = items.slice(start, start + AT_ONCE).map((item, offset) => work(item, start + offset));
    results.push(...(await together(running)));
  }
  return results;
}
