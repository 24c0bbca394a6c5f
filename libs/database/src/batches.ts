interface Batch<Item> {
  items: Item[];
  written: Promise<void>;
  /** Ends its lingering. */
  release: () => void;
}

/** Gathers what arrives during one write into the next, so that many callers share its cost and none waits idly. */
export class Batches<Item> {
  private last: Promise<unknown> = Promise.resolve();
  private next?: Batch<Item>;

  constructor(
    private readonly write: (items: Item[]) => Promise<void>,
    private readonly maxItems: number,
  ) {}

  /** Resolves once everything added so far has been written, or has failed. */
  async settled(): Promise<void> {
    this.next?.release();
    await this.last;
  }

  /** Settles as the write that holds the item does. One that nobody waits for may linger, to gather company. */
  add(item: Item, lingerMs = 0): Promise<void> {
    const batch = this.next ?? this.open(lingerMs);
    if (batch.items.push(item) >= this.maxItems) this.next = undefined;
    if (lingerMs === 0 || !this.next) batch.release();
    return batch.written;
  }

  private open(lingerMs: number): Batch<Item> {
    const items: Item[] = [];
    let release = (): void => undefined;
    const released = new Promise<void>((resolve) => (release = resolve));
    if (lingerMs > 0) setTimeout(release, lingerMs);
    const written = Promise.all([this.last, released]).then(() => {
      if (this.next?.items === items) this.next = undefined;
      return this.write(items);
    });
    this.last = written.catch(() => undefined);
    return (this.next = { items, written, release });
  }
}
