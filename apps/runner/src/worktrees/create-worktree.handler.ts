import {
  DomainError,
  type InputOf,
  type JobState,
  type OutputOf,
  clip,
  createWorktree,
  slug,
  startWorktreeSetup,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { followPath } from '../files/real-path.js';
import { Git } from '../git/git.js';
import { shown } from '../git/raw-path.js';
import { findCommit, findRepository } from '../git/repository.js';
import { JobLauncher } from '../jobs/job-launcher.js';
import type { Project } from '../projects/project.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import { RegistryFiles } from '../projects/registry-files.js';

const SETUP_TIMEOUT_SECS = 1800;
const MAX_WORKTREES = 100;

/** Checks a commit out on a new branch, in a folder of the runner's choice, and serves that as a project. */
@Injectable()
export class CreateWorktreeHandler {
  constructor(
    private readonly config: RunnerConfig,
    private readonly projects: ProjectRegistry,
    private readonly files: RegistryFiles,
    private readonly launcher: JobLauncher,
  ) {}

  @Handles(createWorktree)
  create(
    { baseRef, branch, topic }: InputOf<typeof createWorktree>,
    { project: source }: ProjectRequest,
  ): Promise<OutputOf<typeof createWorktree>> {
    return source.write(async () => {
      if (this.projects.all().filter(({ entry }) => entry.worktree?.source === source.id).length >= MAX_WORKTREES)
        throw new DomainError(
          'worktree_failed',
          `${source.id} has ${MAX_WORKTREES} worktrees.`,
          'Remove one with remove_worktree; list_projects names them.',
        );
      const repository = await findRepository(new Git(source.root));
      if (!repository.git)
        throw new DomainError('worktree_failed', repository.reason, 'Work in the folder itself, with mode "checkout".');
      const { git } = repository;
      const base = await findCommit(git, baseRef);
      if (!base) {
        throw new DomainError(
          'worktree_failed',
          `${JSON.stringify(clip(baseRef, 100))} names no commit.`,
          'Give a branch, tag or commit that exists; a new repository needs a first commit.',
        );
      }

      const mark = randomBytes(3).toString('hex');
      branch ??= `farhand/${slug(topic.toLowerCase(), 32) || 'work'}-${mark}`;
      await requireNewBranch(git, branch);
      const id = `${source.id.slice(0, 50)}-wt-${mark}`;
      const top = join(this.config.worktreesDir, id);
      const path = resolve(top, shown(repository.prefix));
      const gitDir = await git.text(['rev-parse', '--path-format=absolute', '--git-common-dir']);

      await mkdir(this.config.worktreesDir, { recursive: true, mode: 0o700 });
      // The checkout is a second step, because filters that only the new branch's configuration names must be off too.
      await git.run(['worktree', 'add', '--quiet', '--no-checkout', '--no-track', '-b', branch, top, base]);
      try {
        await git.at(top).run(['reset', '--hard', '--quiet']);
        const { real, exists } = await followPath(path);
        if (!exists || real !== path) {
          throw new DomainError(
            'worktree_failed',
            `The project's folder is not in ${clip(baseRef, 100)}.`,
            'Commit it first, or give another base_ref.',
          );
        }
        await this.files.save({
          id,
          path,
          allow_patch: true,
          shell_profile: source.entry.shell_profile,
          worktree_setup: source.entry.worktree_setup,
          worktree: { source: source.id, branch, base, git_dir: gitDir, top },
        });
      } catch (error) {
        await git.attempt(['worktree', 'remove', '--force', top]);
        await git.attempt(['update-ref', '-d', `refs/heads/${branch}`, base]);
        throw error;
      }
      return { id, hasSetup: Boolean(this.setupCommand(source)) };
    });
  }

  @Handles(startWorktreeSetup)
  setUp({ jobId }: InputOf<typeof startWorktreeSetup>, { project }: ProjectRequest): Promise<JobState> {
    const shell = project.entry.worktree && this.setupCommand(project);
    if (!shell) throw new DomainError('invalid_arguments', `${project.id} has no setup command.`, 'Use run_shell.');
    return this.launcher.start(project, { jobId, command: { shell }, timeoutSecs: SETUP_TIMEOUT_SECS });
  }

  private setupCommand({ entry }: Project): string | undefined {
    return entry.worktree_setup ?? this.config.settings.worktree_setup;
  }
}

async function requireNewBranch(git: Git, branch: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if (/^-|^HEAD$|\0/.test(branch) || (await git.attempt(['check-ref-format', ref])).exitCode !== 0) {
    throw new DomainError(
      'worktree_failed',
      `${JSON.stringify(branch)} is not a valid branch name.`,
      'Choose another, or leave branch out.',
    );
  }
  if (await findCommit(git, ref)) {
    throw new DomainError(
      'worktree_failed',
      `The branch ${branch} exists.`,
      'Choose a new name; to build on that one, give it as base_ref.',
    );
  }
}
