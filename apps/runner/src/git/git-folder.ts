/** What a path in a Git directory is for. `checkout` is the state of a merge, a rebase or the like. */
export type GitPart = 'object' | 'ref' | 'reflog' | 'head' | 'index' | 'checkout' | 'note' | 'other';

const PARTS: [RegExp, GitPart][] = [
  [/^(objects\/([\da-f]{2}|pack)|lfs\/objects)\/|^objects\/info\/(commit-graph|packs$)/, 'object'],
  [/^refs\/.*[^/]$/, 'ref'],
  [/^logs\/.*[^/]$/, 'reflog'],
  [/^HEAD$/, 'head'],
  [/^index$/, 'index'],
  [/^(FETCH_HEAD|ORIG_HEAD|\w+_EDITMSG|gc\.log|info\/refs)$/, 'note'],
  [/^(rebase-merge\/|rebase-apply\/|sequencer\/|sharedindex\.|[A-Z_]+$)/, 'checkout'],
];

/** `name` is relative to the Git directory. A folder's ends with a slash. */
export function partOf(name: string): GitPart {
  return PARTS.find(([pattern]) => pattern.test(name))?.[1] ?? 'other';
}

/** A file that lasts only while Git works. Bringing back a lock would stop Git. */
export function isFleeting(fileName: string): boolean {
  return /\.lock$|^gc\.pid$|^\.?tmp[-_]/.test(fileName);
}

/** The Git directory that holds the refs and objects of this one, which may be a linked worktree's. */
export function commonFolderOf(gitFolder: string): string {
  return gitFolder.replace(/\/worktrees\/[^/]+$/, '');
}

/** The ref that the content of a `HEAD` names, unless it is detached. */
export function branchIn(head: Buffer | undefined): string | undefined {
  return /^ref: (refs\/[^\n]+)/.exec(head?.toString() ?? '')?.[1];
}
