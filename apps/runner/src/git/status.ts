import type { WorkspaceSummary } from '@farhand/protocol';
import { readdir } from 'node:fs/promises';
import { fields, shown } from './raw-path.js';
import type { Repository } from './repository.js';
import { submodules } from './submodules.js';

export type StatusEntry = WorkspaceSummary['paths'][number];
type BranchState = Pick<WorkspaceSummary, 'branch' | 'head' | 'upstream' | 'ahead' | 'behind'>;

interface Status extends BranchState {
  /** With project-relative paths, secrets included. */
  entries: StatusEntry[];
}

/** How many fields come before the path, for each kind of record in porcelain version 2. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '1': 8, '2': 9, u: 10, '?': 1 };

const UNFINISHED = [
  ['rebase-merge', 'rebase'],
  ['rebase-apply', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
] as const;

export function isConflict({ code }: StatusEntry): boolean {
  return /U|AA|DD/.test(code);
}

/** The status of the folder, with the files inside its submodules. */
export async function readStatus(repository: Repository): Promise<Status> {
  const [status, inner] = await Promise.all([ownStatus(repository), submodules(repository)]);
  for (const submodule of inner) status.entries = status.entries.concat((await ownStatus(submodule)).entries);
  return status;
}

export async function unfinishedOperation({ git }: Repository): Promise<WorkspaceSummary['unfinished']> {
  const names = await readdir(await git.gitDir());
  return UNFINISHED.find(([marker]) => names.includes(marker))?.[1];
}

async function ownStatus({ git, prefix, mount }: Repository): Promise<Status> {
  const flags = ['--porcelain=v2', '-z', '--branch', '--ahead-behind', '--renames', '--untracked-files=all'];
  const records = fields(await git.run(['status', ...flags, '--', '.'])).values();
  const inProject = (path: string): string => shown(mount + path.slice(prefix.length)) || '.';
  const status: Status = { entries: [] };
  for (const record of records) {
    const [kind = '', ...words] = record.split(' ');
    if (kind === '#') Object.assign(status, branchState(words.map(shown)));
    const before = FIELDS_BEFORE_PATH[kind];
    if (before === undefined) continue;
    status.entries.push({
      path: inProject(words.slice(before - 1).join(' ')),
      code: kind === '?' ? '??' : (words[0] ?? '').replaceAll('.', ' '),
      ...(kind === '2' && { from: inProject(records.next().value ?? '') }),
    });
  }
  return status;
}

function branchState([name, value, second]: string[]): BranchState {
  if (name === 'branch.oid' && value !== '(initial)') return { head: value };
  if (name === 'branch.head' && value !== '(detached)') return { branch: value };
  if (name === 'branch.upstream') return { upstream: value };
  if (name === 'branch.ab') return { ahead: Number(value), behind: Math.abs(Number(second)) };
  return {};
}
