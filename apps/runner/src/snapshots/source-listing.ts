import { Git } from '../git/git.js';
import { type RawPath, fields } from '../git/raw-path.js';
import { findRepository, realFolder } from '../git/repository.js';
import { submodulePaths } from '../git/submodules.js';
import { UNTRACKED_SOURCE } from '../git/tool-caches.js';
import type { ObjectStore } from './object-store.js';

/** What Git printed for one repository or plain folder. It is parsed only where it differs from the last time. */
interface Part {
  mount: RawPath;
  output: Buffer;
}

export type Listing = Part[];

const NOTHING = Buffer.alloc(0);
const LIST = ['ls-files', '-z', '-t', '--stage', ...UNTRACKED_SOURCE];

/** Names what counts as source in a project and in every repository inside it. Each follows its own ignore rules. */
export async function listSource(
  store: ObjectStore,
  signal: AbortSignal,
  dir = store.root,
  mount = '',
): Promise<Listing> {
  const found = await findRepository(new Git(dir, { signal }));
  const output =
    found.git && (mount === '' || found.prefix === '')
      ? await found.git.run(LIST)
      : await store.git({ workTree: dir }).run(LIST);
  const listing = [{ mount, output }];
  for (const path of [...submodulePaths(output), ...nestedRepositories(output)]) {
    const folder = await realFolder(dir, path);
    if (folder !== undefined && folder !== dir)
      listing.push(...(await listSource(store, signal, folder, `${mount}${path}/`)));
  }
  return listing;
}

/** The paths of the latest listing. A tracked one need not exist, or be a file. */
export class ListedPaths {
  /** A path in conflict, or in two repositories, is listed more than once. */
  private readonly counts = new Map<RawPath, number>();
  private outputs = new Map<RawPath, Buffer>();

  get size(): number {
    return this.counts.size;
  }

  has(path: RawPath): boolean {
    return this.counts.has(path);
  }

  /** Takes on a new listing, and returns the paths that may have come or gone with it. */
  update(listing: Listing): Set<RawPath> {
    const outputs = new Map(listing.map(({ mount, output }) => [mount, output]));
    const affected = new Set<RawPath>();
    const count = (mount: RawPath, records: Buffer, step: number): void => {
      for (const record of fields(records).filter((name) => !name.endsWith('/'))) {
        const path = mount + record.slice(record.startsWith('?') ? 2 : record.indexOf('\t') + 1);
        const times = (this.counts.get(path) ?? 0) + step;
        if (times > 0) this.counts.set(path, times);
        else this.counts.delete(path);
        affected.add(path);
      }
    };
    for (const mount of new Set([...this.outputs.keys(), ...outputs.keys()])) {
      const [gone, come] = differingRecords(this.outputs.get(mount) ?? NOTHING, outputs.get(mount) ?? NOTHING);
      count(mount, gone, -1);
      count(mount, come, 1);
    }
    this.outputs = outputs;
    return affected;
  }
}

/** Two runs of NUL-terminated records, less the records with which both begin and those with which both end. */
function differingRecords(one: Buffer, other: Buffer): [Buffer, Buffer] {
  if (one.equals(other)) return [NOTHING, NOTHING];
  const shorter = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  for (let at = 0; at < shorter && one[at] === other[at]; at++) if (one[at] === 0) head = at + 1;
  for (let at = 1; at <= shorter - head && one[one.length - at] === other[other.length - at]; at++) {
    if (one[one.length - at] === 0) tail = at - 1;
  }
  return [one.subarray(head, one.length - tail), other.subarray(head, other.length - tail)];
}

/** Git does not look inside an untracked repository, and lists it with a final slash. */
function nestedRepositories(output: Buffer): RawPath[] {
  const paths: RawPath[] = [];
  for (let end = output.indexOf('/\0'); end >= 0; end = output.indexOf('/\0', end + 1)) {
    paths.push(output.toString('latin1', output.lastIndexOf(0, end) + 1 + '? '.length, end));
  }
  return paths;
}
