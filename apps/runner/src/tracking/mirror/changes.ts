import { z } from 'zod';
import { sameContent, sameEntry } from '../../edits/entry.js';
import { FOLDER, type State, UndoRecord, gitPartOf } from '../../edits/undo/undo-log.js';
import { parseIndex, stageTheSame } from '../../git/index-file.js';
import { parsePackedRefs } from '../../git/packed-refs.js';
import type { Contents } from './contents.js';
import type { Node, Tree } from './tree.js';
import type { Difference } from './walk.js';

export const CACHE = 'it is a cache, which is not kept: install or build it again';
const NOT_KEPT = {
  cache: CACHE,
  crowded: 'it held too many files to keep (snapshots.max_files)',
  misspelt: 'its name is not UTF-8',
};

/** A record that is not in a session's log yet. */
export const Change = UndoRecord.extend({ ignored: z.boolean().optional() });
export type Change = z.infer<typeof Change>;

/** What the differences mean. Git's ways of storing the same refs and the same index anew are no change. */
export async function changesOf(differences: Difference[], tree: Tree, contents: Contents): Promise<Change[]> {
  const changes: Change[] = [];
  const ofRefs = new Map<string, Map<string, Difference>>();
  for (const difference of differences) {
    const node = difference.before ?? difference.after;
    // Nobody misses a compiled file, and a folder that is not looked into cannot be taken away again.
    if (!node || node.path === '' || difference.after?.skipped || (node.skipped === 'cache' && node.kind !== 'folder'))
      continue;
    const change = changeOf(node, difference);
    const { path, repo, before, after } = change;
    if (sameEntry(before, after)) continue;
    if (repo !== undefined && (gitPartOf(change) === 'ref' || path === `${repo}/packed-refs`))
      ofRefs.set(
        repo,
        (ofRefs.get(repo) ?? new Map<string, Difference>()).set(path.slice(repo.length + 1), difference),
      );
    else if (gitPartOf(change) !== 'index' || !(await isOnlyRefreshed(change, contents))) changes.push(change);
  }
  const refs = await Promise.all([...ofRefs].map(([repo, files]) => refChanges(repo, files, tree, contents)));
  return [...changes, ...refs.flat()];
}

function changeOf(node: Node, { before, after }: Difference): Change {
  const unkept = before?.unread === 'unkept' && before.id !== after?.id;
  return {
    path: node.kind === 'folder' ? `${node.path}/` : node.path,
    repo: node.repo,
    before: stateOf(before),
    after: stateOf(after),
    ignored: node.share === 'ignored' || undefined,
    lost: node.skipped
      ? NOT_KEPT[node.skipped]
      : unkept
        ? 'the runner could neither copy it nor link to it'
        : undefined,
  };
}

function stateOf(node: Node | undefined): State | undefined {
  if (node?.kind === 'link') return { sha256: node.id ?? FOLDER, link: true };
  return node && { sha256: node.id ?? FOLDER, mode: node.mode & 0o7777, unread: node.unread && true };
}

async function isOnlyRefreshed({ before, after }: Change, contents: Contents): Promise<boolean> {
  if (!before || !after) return false;
  const [old, left] = await Promise.all([before, after].map(({ sha256 }) => contents.read(sha256)));
  const [one, other] = [old && parseIndex(old), left && parseIndex(left)];
  return one !== undefined && other !== undefined && stageTheSame(one, other);
}

/** Each ref that moved, as if it had a file of its own. `files` are those that changed, by name. */
async function refChanges(
  repo: string,
  files: Map<string, Difference>,
  tree: Tree,
  contents: Contents,
): Promise<Change[]> {
  const fileOf = (name: string, side: keyof Difference): Node | undefined => {
    const node = files.has(name) ? files.get(name)?.[side] : tree.find(`${repo}/${name}`);
    return node?.kind === 'folder' ? undefined : node;
  };
  const packed = {
    before: parsePackedRefs(await contents.read(fileOf('packed-refs', 'before')?.id)),
    after: parsePackedRefs(await contents.read(fileOf('packed-refs', 'after')?.id)),
  };
  const valueOf = (name: string, side: keyof Difference): State | undefined => {
    const [loose, value] = [stateOf(fileOf(name, side)), packed[side].get(name)];
    if (loose) return { ...loose, mode: undefined };
    return value === undefined ? undefined : { sha256: contents.write(Buffer.from(value)) };
  };
  const repacked = [...packed.before.keys(), ...packed.after.keys()].filter(
    (name) => packed.before.get(name) !== packed.after.get(name),
  );
  return [...new Set([...files.keys(), ...repacked])]
    .filter((name) => name !== 'packed-refs')
    .map((name) => ({ path: `${repo}/${name}`, repo, before: valueOf(name, 'before'), after: valueOf(name, 'after') }))
    .filter(({ before, after }) => !sameContent(before, after));
}
