/** Gathers what arrives during one write into the next, so that many callers share its cost and none waits idly. */
export class Batches<Item> {
  private last: Promise<unknown> = Promise.resolve();
  private next?: { items: Item[]; written: Promise<void> };

  constructor(
    private readonly write: (items: Item[]) => Promise<void>,
    private readonly maxItems: number,
  ) {}

  /** Resolves once everything added so far has been written, or has failed. */
  async settled(): Promise<void> {
    await this.last;
  }

  /** Settles as the write that holds the item does. */
  add(item: Item): Promise<void> {
    if (!this.next || this.next.items.length >= this.maxItems) {
      const items: Item[] = [];
      const written = this.last.then(() => {
        if (this.next?.items === items) this.next = undefined;
        return this.write(items);
      });
      this.next = { items, written };
      this.last = written.catch(() => undefined);
    }
    this.next.items.push(item);
    return this.next.written;
  }
}
