import type { Git } from '../../git/git.js';
import { findCommit } from '../../git/repository.js';

const MAX_REFLOG_ENTRIES = 5000;
/** The reflog's words for making a commit, as opposed to moving to one. */
const MADE_HERE =
  /^(?:commit|cherry-pick|revert|am\b|(?:rebase|pull).*?\((?:pick|reword|edit|squash|fixup|continue)\))/;

/**
 * The commits that were made in this working tree since `openedAt`, when HEAD was `head`, and that a ref still holds.
 * They come oldest first. Those that were fetched are someone else's, and so are those of other working trees.
 */
export async function sessionCommits(git: Git, head: string | undefined, openedAt: number): Promise<string[]> {
  const opened = Math.floor(openedAt / 1000);
  const now = await findCommit(git, 'HEAD');
  if (now === undefined) return [];
  const notBefore = head === undefined ? [] : [`^${head}`];
  const list = async (...args: string[]): Promise<string[]> =>
    (await git.text(['rev-list', '--topo-order', '--reverse', ...notBefore, ...args, '--']))
      .split('\n')
      .filter(Boolean);
  // The reflog may be off, and commits can be made without it. It alone knows of pushed ones, and of other branches.
  const [logged, unpushed] = await Promise.all([
    loggedSince(git, head, opened),
    now === head ? [] : list(`--max-age=${opened}`, now, '--not', '--remotes'),
  ]);
  if (logged.length === 0) return unpushed;
  const own = new Set([...logged, ...unpushed]);
  return (await list(now, '--branches', '--tags', '--remotes')).filter((commit) => own.has(commit));
}

/** An entry's time is its commit's, which can be set at will, so the walk goes back to the opening commit in any case. */
async function loggedSince(git: Git, head: string | undefined, opened: number): Promise<string[]> {
  const args = [
    'log',
    '--walk-reflogs',
    `--max-count=${MAX_REFLOG_ENTRIES}`,
    '--date=unix',
    '--format=%H %gd %gs',
    'HEAD',
    '--',
  ];
  const made: string[] = [];
  let hasMetHead = false;
  for (const [, commit = '', time, action = ''] of (await git.text(args)).matchAll(/^(\w+) \S*\{(\d+)\} (.*)$/gm)) {
    hasMetHead ||= commit === head;
    if (hasMetHead && Number(time) < opened) return made;
    if (MADE_HERE.test(action)) made.push(commit);
  }
  return made;
}
