import { DomainError, type InputOf, NOTES_REF, makeCommit } from '@farhand/protocol';
import { Git } from '../../git/git.js';
import { findCommit } from '../../git/repository.js';

type Order = InputOf<typeof makeCommit>;

/** Makes the commit and its note, and then moves the branch. The person's index, checkout and HEAD stay as they are. */
export async function commitOnBranch(git: Git, order: Order): Promise<string> {
  const { tree, previous, parent, branch, message, note } = order;
  const ref = await branchRef(git, branch);
  const env = await identityOf(git, order.author, order.at);
  const onto = previous ?? parent;
  const isRepeat = previous !== undefined && (await git.text(['rev-parse', `${previous}^{tree}`])) === tree;
  const commit = isRepeat
    ? previous
    : await git.text(['commit-tree', tree, ...(onto ? ['-p', onto] : [])], { env, input: Buffer.from(`${message}\n`) });
  const tip = await findCommit(git, ref);
  if (tip !== commit) await requireFree(git, order, tip);

  const blob = await git.text(['hash-object', '-w', '--stdin', '--no-filters'], { input: Buffer.from(note) });
  await git.run(['notes', `--ref=${NOTES_REF}`, 'add', '--force', '-C', blob, commit], { env });
  if (tip !== commit) await git.run(['update-ref', '--no-deref', ref, commit, tip ?? ''], { env });
  return commit;
}

export async function identityOf(git: Git, author: Order['author'], at: number): Promise<Record<string, string>> {
  const known = async (key: 'name' | 'email'): Promise<string> =>
    (author.isLocal && (await git.text(['config', '--default=', '--get', `user.${key}`]))) || author[key];
  const [name, email] = await Promise.all([known('name'), known('email')]);
  const date = `@${Math.floor(at / 1000)} +0000`;
  return {
    ...{ GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date },
    ...{ GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email, GIT_COMMITTER_DATE: date },
  };
}

export async function branchRef(git: Git, branch: string): Promise<string> {
  const ref = `refs/heads/${branch}`;
  if (!/^-|^HEAD$|\0/.test(branch) && (await git.attempt(['check-ref-format', ref])).exitCode === 0) return ref;
  throw new DomainError(
    'invalid_arguments',
    `${JSON.stringify(branch)} is not a valid branch name.`,
    'Choose another.',
  );
}

async function requireFree(git: Git, { branch, earlier }: Order, tip?: string): Promise<void> {
  const refusal = (cause: string, next = 'Choose another name.'): DomainError =>
    new DomainError('already_exists', `The branch ${branch} ${cause}.`, next);
  if (tip !== undefined && !earlier.includes(tip))
    throw refusal(earlier.length > 0 ? 'has commits that Farhand did not make' : 'exists');
  // This also finds a branch that has no commit yet.
  const checkouts = (await git.text(['worktree', 'list', '--porcelain'])).split('\n');
  if (checkouts.includes(`branch refs/heads/${branch}`))
    throw refusal('is checked out', 'Switch to another branch there, or choose another name.');
}
