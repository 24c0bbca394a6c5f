/** The order of ripgrep's `--sort path`: by the bytes of each name, with a folder's contents straight after it. */
export function comparePaths(a: string, b: string): number {
  for (let at = 0; at < a.length && at < b.length; at++) {
    if (a[at] !== b[at]) return rank(a, at) - rank(b, at);
  }
  return a.length - b.length;
}

// Code points sort as their UTF-8 bytes do, which UTF-16 units do not.
function rank(path: string, at: number): number {
  return path[at] === '/' ? 0 : (path.codePointAt(at) ?? 0);
}

/** The first `size` items of a stream by some order, in memory that does not grow with the stream. */
export class FirstFew<Item> {
  seen = 0;
  private kept: Item[] = [];

  constructor(
    private readonly size: number,
    private readonly compare: (a: Item, b: Item) => number,
  ) {}

  add(item: Item): void {
    this.seen++;
    if (this.kept.push(item) > 2 * this.size) this.kept = this.items();
  }

  items(): Item[] {
    return this.kept.sort(this.compare).slice(0, this.size);
  }
}

/** Paths nearer the root first, since they say the most about a tree. */
export function shallowFirst(a: string, b: string): number {
  return depthOf(a) - depthOf(b) || comparePaths(a, b);
}

function depthOf(path: string): number {
  return path.replace(/\/$/, '').split('/').length;
}
