import { DomainError, clip } from '@farhand/protocol';
import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ABSENT, type Change, type Version } from '../../git/changes.js';
import type { Git } from '../../git/git.js';
import { type RawPath, fields, isSpellable, nulTerminated, perCommand, shown } from '../../git/raw-path.js';
import { findCommit, findRepository } from '../../git/repository.js';
import { submodulePaths } from '../../git/submodules.js';
import type { ObjectStore } from '../../snapshots/object-store.js';

const LINK = '120000';

interface Work {
  objects: ObjectStore;
  changes: Change[];
  parent: string | undefined;
  branch: string;
  message: string;
  author: { name: string; email: string };
}

/**
 * Commits a session's changes through an index of its own. They are applied to the parent as a patch, and not copied
 * as files, so that uncommitted work which was in the same files before the session stays out.
 */
export async function commitOnNewBranch(inProject: Git, work: Work): Promise<string> {
  const repository = await findRepository(inProject);
  if (!repository.git) throw refusal(repository.reason);
  const { prefix } = repository;
  const git = inProject.at(await inProject.text(['rev-parse', '--show-toplevel']));
  const ref = await newBranchRef(git, work.branch);
  const env = { GIT_INDEX_FILE: join(work.objects.dir, `commit-${randomUUID()}`) };
  const fromParent = (): Promise<Buffer> =>
    git.run(['read-tree', '--no-sparse-checkout', work.parent ?? '--empty'], { env });
  const changes = work.changes.map(({ before, after }) => ({
    before: { ...before, path: prefix + before.path },
    after: { ...after, path: prefix + after.path },
  }));

  const treeWith = async (versions: Version[], unconverted: Set<RawPath>): Promise<string> => {
    const entries: string[] = [];
    for (const version of versions) {
      const id = version.mode === ABSENT ? noId : await store(git, work.objects, version, unconverted);
      entries.push(`${version.mode} ${id}\t${version.path}`);
    }
    await git.run(['read-tree', '--empty'], { env });
    await git.run(['update-index', '-z', '--index-info'], { env, input: nulTerminated(entries) });
    return git.text(['write-tree'], { env });
  };
  const noId = (await git.text(['hash-object', '--stdin'])).replace(/./g, '0');
  try {
    await fromParent();
    await refuseUncommittable(
      git,
      env,
      changes.map(({ after }) => after),
    );
    const unconverted = await committedWithCrlf(
      git,
      env,
      changes.map(({ before }) => before.path),
    );
    const sides = [
      await treeWith(
        changes.map(({ before }) => before),
        unconverted,
      ),
      await treeWith(
        changes.map(({ after }) => after),
        unconverted,
      ),
    ];
    const input = await git.run(['diff-tree', '-r', '--patch', '--binary', '--no-renames', ...sides]);
    if (input.length === 0) throw refusal('To Git, nothing has changed.');
    await fromParent();
    const applied = await git.attempt(['apply', '--cached', '--whitespace=nowarn'], { env, input });
    if (applied.exitCode !== 0) {
      const cause = clip(/^error: (.*)/m.exec(applied.stderr)?.[1] ?? applied.stderr, 200);
      throw refusal(`The changes build on work that was uncommitted when the session began (${cause}).`);
    }
    const { name, email } = work.author;
    const identity = {
      GIT_AUTHOR_NAME: name,
      GIT_AUTHOR_EMAIL: email,
      GIT_COMMITTER_NAME: name,
      GIT_COMMITTER_EMAIL: email,
    };
    const parents = work.parent ? ['-p', work.parent] : [];
    const tree = await git.text(['write-tree'], { env });
    const commit = await git.text(['commit-tree', tree, ...parents], {
      env: identity,
      input: Buffer.from(`${work.message}\n`),
    });
    await git.run(['update-ref', ref, commit, ''], { env: identity });
    return commit;
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}

/** With the path, Git gives the file the line endings that the repository wants. */
async function store(
  git: Git,
  objects: ObjectStore,
  { mode, id, path }: Version,
  unconverted: Set<RawPath>,
): Promise<string> {
  const input = (await objects.read([id])).get(id);
  const conversion = mode === LINK || unconverted.has(path) ? '--no-filters' : `--path=${shown(path)}`;
  return git.text(['hash-object', '-w', '--stdin', conversion], { input });
}

/** `git add` lets these keep their CRLF under `text=auto` or `core.autocrlf`, but `hash-object` does not look at the index. */
async function committedWithCrlf(git: Git, env: Record<string, string>, paths: RawPath[]): Promise<Set<RawPath>> {
  const found = new Set<RawPath>();
  for (const group of perCommand(paths)) {
    const within = group.map(shown);
    for (const record of fields(await git.run(['ls-files', '--eol', '-z', '--', ...within], { env }))) {
      if (/^i\/(crlf|mixed) /.test(record)) found.add(record.slice(record.indexOf('\t') + 1));
    }
  }
  return found;
}

async function refuseUncommittable(git: Git, env: Record<string, string>, versions: Version[]): Promise<void> {
  const paths = versions.map(({ path }) => path);
  const unspellable = paths.find((path) => !isSpellable(path));
  if (unspellable !== undefined) throw refusal(`The name ${shown(unspellable)} is not UTF-8.`);
  const submodules = submodulePaths(await git.run(['ls-files', '--stage', '-z'], { env }));
  const nested = paths.find((path) => submodules.some((submodule) => path.startsWith(`${submodule}/`)));
  if (nested !== undefined) throw refusal(`${shown(nested)} is in a submodule.`);
  // A filter is a program, which is never run here. Without it, an encrypted file would be committed in the clear.
  const attributes = fields(
    await git.run(['check-attr', '-z', '--stdin', 'filter'], { env, input: nulTerminated(paths) }),
  );
  const filtered = paths.find((_, at) => !['unspecified', 'unset'].includes(attributes[at * 3 + 2] ?? ''));
  if (filtered !== undefined) throw refusal(`${shown(filtered)} needs a Git filter, such as LFS.`);
}

async function newBranchRef(git: Git, branch: string): Promise<string> {
  const ref = `refs/heads/${branch}`;
  if (/^-|^HEAD$|\0/.test(branch) || (await git.attempt(['check-ref-format', ref])).exitCode !== 0)
    throw new DomainError(
      'invalid_arguments',
      `${JSON.stringify(branch)} is not a valid branch name.`,
      'Choose another.',
    );
  // Before its first commit, the checked-out branch does not exist yet, and making it would move the user's HEAD.
  const checkedOut = (await git.attempt(['symbolic-ref', '--quiet', 'HEAD'])).stdout.toString().trim();
  if (ref === checkedOut || (await findCommit(git, ref)))
    throw new DomainError('already_exists', `The branch ${branch} exists.`, 'Choose another name.');
  return ref;
}

function refusal(cause: string): DomainError {
  return new DomainError('commit_refused', cause, 'Commit it by hand, or download the patch.');
}
