import { DomainError, type InputOf, type OutputOf, removeWorktree } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { removeTree } from '../files/remove-tree.js';
import { Git } from '../git/git.js';
import { ignoredData } from '../git/ignored-data.js';
import { shown } from '../git/raw-path.js';
import { findCommit } from '../git/repository.js';
import { readStatus } from '../git/status.js';
import { submodules } from '../git/submodules.js';
import { unwatchedFiles } from '../git/unwatched.js';
import { JobFiles } from '../jobs/job-files.js';
import type { Project } from '../projects/project.js';
import { RegistryFiles } from '../projects/registry-files.js';

const NAMED_PATHS = 10;

export type Worktree = NonNullable<Project['entry']['worktree']>;

/** Removes a worktree that the runner made, and never a commit. */
@Injectable()
export class RemoveWorktreeHandler {
  constructor(
    private readonly files: RegistryFiles,
    private readonly jobs: JobFiles,
  ) {}

  @Handles(removeWorktree)
  remove(
    { discardChanges }: InputOf<typeof removeWorktree>,
    { project }: Pick<ProjectRequest, 'project'>,
  ): Promise<OutputOf<typeof removeWorktree>> {
    const { worktree } = project.entry;
    if (!worktree) {
      throw new DomainError(
        'invalid_arguments',
        `${project.id} is not a worktree that Farhand made.`,
        'unregister_project stops serving a project, and deletes nothing.',
      );
    }
    return project.write(async () => {
      await this.requireRemovable(project, worktree, { discardChanges });
      const repository = new Git(worktree.top).at(worktree.git_dir);
      const branch = `refs/heads/${worktree.branch}`;
      await repository.run(['worktree', 'remove', '--force', worktree.top]);
      await this.files.remove(project);
      await removeTree(project.stateDir);
      // Git refuses to delete a branch that is checked out somewhere, and then it stays too.
      if (
        (await findCommit(repository, branch)) === worktree.base &&
        (await countRefsTo(repository, worktree.base)) > 1
      )
        await repository.attempt(['branch', '-D', worktree.branch]);
      return { keptBranch: (await findCommit(repository, branch)) && worktree.branch };
    });
  }

  /** Rejects with `worktree_has_work` if removing it would lose anything. */
  async requireRemovable(project: Project, worktree: Worktree, { discardChanges = false } = {}): Promise<void> {
    const running = this.jobs.orders().filter((order) => order.project.root === project.root);
    if (running.length > 0) {
      throw new DomainError(
        'worktree_has_work',
        'Jobs are running in the worktree.',
        'Wait for them, or end them with stop_job.',
        {
          details: { job_ids: running.map(({ jobId }) => jobId) },
        },
      );
    }
    const checkout = new Git(worktree.top);
    if (!discardChanges) {
      await requireClean(checkout, project);
      await requireAllWatched(checkout, project);
      await requireNoIgnoredData(checkout, project);
    }
    if ((await countRefsTo(checkout, 'HEAD')) === 0) {
      throw new DomainError(
        'worktree_has_work',
        'Its HEAD is detached, with commits that are on no branch.',
        'Put them on one: git switch -c NAME.',
      );
    }
    await requireSubmodulesPushed(checkout, worktree.base);
  }
}

/** How many branches and tags hold the commit, up to two. */
async function countRefsTo(git: Git, commit: string): Promise<number> {
  const kinds = ['refs/heads', 'refs/tags', 'refs/remotes'];
  const refs = await git.text(['for-each-ref', '--count=2', `--contains=${commit}`, ...kinds]);
  return refs.split('\n').filter(Boolean).length;
}

async function requireClean(git: Git, project: Project): Promise<void> {
  const { entries } = await readStatus({ git, prefix: '', mount: '' });
  if (entries.length === 0) return;
  const paths = entries.map(({ path }) => path).filter((path) => !project.secrets.hides(path));
  throw new DomainError(
    'worktree_has_work',
    `The worktree has uncommitted changes in ${entries.length} file(s).`,
    'Commit them, or pass discard_changes: true if the user agrees to lose them.',
    { details: { paths: paths.slice(0, NAMED_PATHS) } },
  );
}

async function requireAllWatched(git: Git, project: Project): Promise<void> {
  const files = await unwatchedFiles(git);
  if (files.length === 0) return;
  throw new DomainError(
    'worktree_has_work',
    `Git is told to overlook changes in ${files.length} file(s) of the worktree (skip-worktree or assume-unchanged).`,
    'Pass discard_changes: true if the user agrees to lose them.',
    { details: { paths: files.filter((path) => !project.secrets.hides(path)).slice(0, NAMED_PATHS) } },
  );
}

async function requireNoIgnoredData(git: Git, project: Project): Promise<void> {
  const files = await ignoredData({ git, prefix: '', mount: '' });
  if (files.length === 0) return;
  const paths = files.filter((path) => !project.secrets.hides(path));
  const secret = files.length > paths.length ? `, ${files.length - paths.length} of them secret` : '';
  throw new DomainError(
    'worktree_has_work',
    `The worktree has ${files.length} ignored file(s) that Git could not bring back${secret}.`,
    'Pass discard_changes: true if the user agrees to lose them.',
    { details: { paths: paths.slice(0, NAMED_PATHS) } },
  );
}

/** A worktree's submodules have repositories of their own, which go with it. */
async function requireSubmodulesPushed(checkout: Git, base: string): Promise<void> {
  const paths: string[] = [];
  for (const { git, mount } of await submodules({ git: checkout, prefix: '', mount: '' })) {
    const path = shown(mount.slice(0, -1));
    // The commit that the base names was fetched, even if no remote branch leads to it.
    const pinned = (await checkout.attempt(['rev-parse', '--quiet', '--verify', `${base}:${path}`])).stdout
      .toString()
      .trim();
    const elsewhere = pinned === '' ? ['--remotes'] : ['--remotes', pinned];
    if (await git.text(['rev-list', '-1', '--ignore-missing', 'HEAD', '--branches', '--not', ...elsewhere, '--']))
      paths.push(path);
  }
  if (paths.length === 0) return;
  throw new DomainError(
    'worktree_has_work',
    `${paths.length} submodule(s) of the worktree hold commits that are on no remote branch.`,
    'Push them or, if the user agrees to lose them, run git submodule deinit.',
    { details: { paths: paths.slice(0, NAMED_PATHS) } },
  );
}
