import { clip } from '@farhand/protocol';
import { sameContent } from '../edits/entry.js';
import { sha256Of } from '../edits/transaction/disk.js';
import { namesOf } from '../edits/undo/outcome.js';
import { type UndoRecord, gitPartOf, isFolder, shownPath } from '../edits/undo/undo-log.js';
import { entriesOf } from '../git/reflog.js';
import { notHeldByGit } from './held-by-git.js';
import { listed } from './listed.js';
import { CACHE } from './mirror/changes.js';
import type { Contents } from './mirror/contents.js';

/** What a command deleted or overwrote that Git does not hold. Each is a record, or the name of something of Git's. */
export interface Losses {
  files: UndoRecord[];
  ofGit: string[];
}

export async function findLosses(root: string, records: UndoRecord[], contents: Contents): Promise<Losses> {
  const arrived = new Set(
    records.flatMap(({ before, after }) => (after && !sameContent(before, after) ? after.sha256 : [])),
  );
  const [files, folders]: [UndoRecord[], UndoRecord[]] = [[], []];
  for (const record of records) {
    const { repo, before, after, lost } = record;
    if (repo !== undefined || !before || sameContent(before, after)) continue;
    if (isFolder(record)) folders.push(...(lost === undefined ? [] : [record]));
    // A file that was moved, or only added to, has lost nothing.
    else if (!arrived.has(before.sha256) && !(await wasAppendedTo(record, contents))) files.push(record);
  }
  return {
    files: [...(await notHeldByGit(root, files, contents)), ...folders],
    ofGit: await lossesOfGit(records, contents),
  };
}

/** `records` are all of the command's. Nothing if there is nothing to say. */
export function tellLosses(
  { files, ofGit }: Losses,
  records: UndoRecord[],
  jobId: string,
  isLoose: boolean,
): string | undefined {
  const goneFolders = records.filter((record) => isFolder(record) && record.repo === undefined && !record.after);
  const names = (some: UndoRecord[]): string[] => {
    const paths = some.map(({ path }) => path);
    const above = goneFolders.filter(
      (folder) => folder.lost === undefined && paths.some((path) => path.startsWith(folder.path)),
    );
    return namesOf([...some, ...above]);
  };
  const kept = files.filter(({ lost }) => lost === undefined);
  const deleted = [...ofGit, ...names(kept.filter(({ after }) => !after))];
  const overwritten = names(kept.filter(({ after }) => after));
  const gone = [...files, ...records.filter(({ repo }) => repo !== undefined)].filter(({ lost }) => lost !== undefined);
  const [caches, forGood] = [gone.filter(({ lost }) => lost === CACHE), gone.filter(({ lost }) => lost !== CACHE)];

  const deeds = [
    deleted.length > 0 && `deleted ${listed(deleted)}`,
    overwritten.length > 0 && `overwrote ${listed(overwritten)}`,
  ];
  const who = kept.some(({ uncertain }) => uncertain) ? 'It, or someone else meanwhile,' : 'It';
  const sentences = [
    deeds.some(Boolean) &&
      `${who} ${deeds.filter(Boolean).join(' and ')}, of which Git has no copy. If that was not meant: undo_session_changes with job_id ${jobId}${isLoose ? ', in any session here' : ''}.`,
    forGood.length > 0 && `Undo cannot bring back ${listed(names(forGood))}: ${forGood[0]?.lost}.`,
    caches.length > 0 && `Undo keeps no caches, so not ${listed(names(caches))}.`,
  ];
  return clip(sentences.filter(Boolean).join(' '), 2000) || undefined;
}

async function wasAppendedTo({ before, after }: UndoRecord, contents: Contents): Promise<boolean> {
  if (!before || !after || before.unread || after.unread) return false;
  const [was, is] = [contents.sizeOf(before.sha256), contents.sizeOf(after.sha256)];
  if (was === undefined || is === undefined || is <= was) return false;
  return (await sha256Of(contents.pathOf(after.sha256), was).catch(() => '')) === before.sha256;
}

async function lossesOfGit(records: UndoRecord[], contents: Contents): Promise<string[]> {
  const goneRepos = new Set(
    records.flatMap((record) => (gitPartOf(record) === 'head' && !record.after ? record.repo : [])),
  );
  const renamed = new Set(
    records.flatMap((record) => (gitPartOf(record) === 'ref' && !record.before ? record.after?.sha256 : [])),
  );
  const names = [...goneRepos].flatMap((repo = '') =>
    /\/(worktrees|modules)\//.test(repo) ? [] : shownPath({ path: `${repo}/`, repo }),
  );
  for (const { path, repo, before, after } of records) {
    if (repo === undefined || goneRepos.has(repo) || !before) continue;
    const [, kind, name] = /^refs\/(heads|tags)\/(.*[^/])$/.exec(path.slice(repo.length + 1)) ?? [];
    if (name && !after && !renamed.has(before.sha256)) names.push(`${kind === 'heads' ? 'branch' : 'tag'} ${name}`);
    if (path !== `${repo}/logs/refs/stash`) continue;
    const [old, left] = [entriesOf(await contents.read(before.sha256)), entriesOf(await contents.read(after?.sha256))];
    const dropped = [...old.keys()].filter((key) => !left.has(key)).length;
    if (dropped > 0) names.push(dropped === 1 ? 'a stash' : `${dropped} stashes`);
  }
  return names;
}
