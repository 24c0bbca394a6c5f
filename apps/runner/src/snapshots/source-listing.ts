import { Git } from '../git/git.js';
import { type RawPath, fields } from '../git/raw-path.js';
import { findRepository, realFolder, submodulePaths } from '../git/repository.js';
import { UNTRACKED_SOURCE } from '../git/tool-caches.js';
import type { ObjectStore } from './object-store.js';

/** What Git printed for one repository or plain folder. It is parsed only when it differs from the last time. */
interface Part {
  mount: RawPath;
  output: Buffer;
}

export type Listing = Part[];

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

export function isSameListing(one: Listing, other: Listing): boolean {
  return (
    one.length === other.length &&
    one.every(({ mount, output }, at) => other[at]?.mount === mount && other[at].output.equals(output))
  );
}

/** The listed paths. A tracked one need not exist, or be a file. */
export function listedPaths(listing: Listing): Set<RawPath> {
  const paths = new Set<RawPath>();
  for (const { mount, output } of listing) {
    for (const record of fields(output)) {
      if (!record.endsWith('/')) paths.add(mount + record.slice(record.startsWith('?') ? 2 : record.indexOf('\t') + 1));
    }
  }
  return paths;
}

/** Git does not look inside an untracked repository, and lists it with a final slash. */
function nestedRepositories(output: Buffer): RawPath[] {
  const paths: RawPath[] = [];
  for (let end = output.indexOf('/\0'); end >= 0; end = output.indexOf('/\0', end + 1)) {
    paths.push(output.toString('latin1', output.lastIndexOf(0, end) + 1 + '? '.length, end));
  }
  return paths;
}
