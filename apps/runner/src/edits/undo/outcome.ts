import type { Undone } from '@farhand/protocol';
import { foldersAbove } from '../transaction/steps.js';
import type { Reversal } from './reversal.js';
import type { Scope } from './scope.js';
import { type UndoRecord, gitPartOf, isFolder, shownPath } from './undo-log.js';

/** A folder that came or went with more files than this is named in their place. */
const FILES_WORTH_NAMING = 3;

type Change = Pick<UndoRecord, 'path' | 'to' | 'repo' | 'before' | 'after'>;

/** `withheld` are the uncertain records that were left because nobody named them. */
export function outcomeOf(reversal: Reversal, scope: Scope, withheld: UndoRecord[]): Undone {
  const { merged, notUndone, undone } = reversal.tally;
  const changes = reversal.changes();
  const nameOf = namer(changes);
  const reverted = new Map<string, Undone['reverted'][number]['action']>();
  for (const change of changes) {
    const { path, to, after } = change;
    const named = nameOf(change);
    if (to !== undefined) reverted.set(path, 'removed').set(to, merged.has(to) ? 'merged' : 'restored');
    else if (named)
      reverted.set(named.path, named.isGone ? 'removed' : after && merged.has(path) ? 'merged' : 'restored');
  }
  const changed = new Set(changes.map(({ path }) => path));
  return {
    reverted: [...reverted].map(([path, action]) => ({ path, action })).sort((a, b) => (a.path < b.path ? -1 : 1)),
    notUndone: [...notUndone].map(([path, reason]) => ({ path, reason })),
    uncertainLeft: namesOf(withheld),
    uncertainUndone: namesOf([...undone].filter(({ uncertain, path }) => uncertain && changed.has(path))),
    scope,
    warnings: reversal.edits.warnings,
  };
}

/** The few names that stand for these changes. */
export function namesOf(changes: Change[]): string[] {
  const nameOf = namer(changes);
  return [...new Set(changes.flatMap((change) => nameOf(change)?.path ?? []))].sort();
}

/** Gives the name under which a change is told, if it is worth telling. */
function namer(changes: Change[]): (change: Change) => { path: string; isGone: boolean } | undefined {
  const whole = new Map<string, Change>();
  const counts = new Map<string, number>();
  /** The Git directories in which something changed that has a name of its own. */
  const told = new Set<string>();
  const hasOwnName = (change: Change): boolean => ['ref', 'head', 'index'].includes(gitPartOf(change) ?? '');
  for (const change of changes) {
    const { path, repo, before, after } = change;
    const isWhole = isFolder(change) ? repo === undefined : gitPartOf(change) === 'head';
    if (isWhole && !(before && after)) whole.set(repo ?? path.slice(0, -1), change);
    if (repo !== undefined && hasOwnName(change)) told.add(repo);
    if (!isFolder(change)) for (const folder of foldersAbove(path)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  }
  return (change) => {
    const { path, repo, after } = change;
    const standsForAll = (folder: string): boolean =>
      whole.has(folder) && (folder === repo || (counts.get(folder) ?? 0) > FILES_WORTH_NAMING);
    const folder = foldersAbove(path).find(standsForAll);
    if (folder !== undefined) {
      const name = repo?.startsWith('..') ? '.git' : folder;
      return { path: `${name}/`, isGone: !whole.get(folder)?.after };
    }
    if (repo === undefined || hasOwnName(change))
      return isFolder(change) && counts.has(path.slice(0, -1))
        ? undefined
        : { path: shownPath(change), isGone: !after };
    if (gitPartOf(change) === 'other' && !isFolder(change)) return { path: shownPath(change), isGone: !after };
    return told.has(repo) ? undefined : { path: shownPath({ path: `${repo}/`, repo }), isGone: false };
  };
}
