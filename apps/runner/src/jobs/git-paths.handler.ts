import { DomainError, type InputOf, JobState, clip, commitPaths, errorCode, restorePaths } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { lstat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { ifMissing } from '../files/file-errors.js';
import { Git } from '../git/git.js';
import { type Repository, findRepository } from '../git/repository.js';
import { type StatusEntry, isConflict, readStatus, unfinishedOperation } from '../git/status.js';
import { unwatchedFiles } from '../git/unwatched.js';
import { Project } from '../projects/project.js';
import { JobLauncher } from './job-launcher.js';
import { requireRawShell } from './raw-shell.js';

const TIMEOUT_SECS = 120;

/** A hook could add other files to the commit, or change them. */
const GIT = ['git', '--literal-pathspecs', '-c', 'core.hooksPath=/dev/null'];

/**
 * It takes the expected HEAD and then the paths, and the message on its input. The tree is built in an index of its
 * own, so nothing else that is staged gets in. That starts from the paths' staged entries, whose modes count where the
 * disk keeps none. HEAD moves last, and only if it has not moved meanwhile.
 */
const COMMIT_SCRIPT = `set -e
g() { ${GIT.join(' ')} "$@"; }
fail() { echo "$1" >&2; exit 1; }
parent=$1; shift
[ "$(g rev-parse HEAD)" = "$parent" ] || fail 'HEAD has moved, so nothing was committed.'
scratch=$(mktemp -d); trap 'rm -rf "$scratch"' EXIT
g ls-files --stage --full-name -z -- "$@" >"$scratch/staged"
tree=$(export GIT_INDEX_FILE="$scratch/index"
  g read-tree "$parent" && g update-index -z --index-info <"$scratch/staged" &&
    g update-index --add --remove -- "$@" && g write-tree)
[ "$tree" != "$(g rev-parse "$parent^{tree}")" ] || fail 'Those files are as HEAD has them, so nothing was committed.'
commit=$(g commit-tree "$tree" -p "$parent")
g reset --quiet "$commit" -- "$@"
g update-ref -m "commit: $(g log -1 --no-show-signature --format=%s "$commit")" HEAD "$commit" "$parent" || {
  g update-index --force-remove -- "$@" && g update-index -z --index-info <"$scratch/staged"
  fail 'HEAD could not be moved, so nothing was committed.'
}
echo "$parent..$commit"`;

interface Survey {
  repository: Repository;
  status: Awaited<ReturnType<typeof readStatus>>;
  /** As Git spells them. */
  paths: string[];
}

/** Commits and restores named paths. Each runs as a job, so it is confined, and can be undone, as any command is. */
@Injectable()
export class GitPathsHandler {
  constructor(
    private readonly config: RunnerConfig,
    private readonly launcher: JobLauncher,
  ) {}

  @Handles(commitPaths)
  async commit(input: InputOf<typeof commitPaths>, request: ProjectRequest): Promise<JobState> {
    const { jobId, owner, expectedHead, message } = input;
    const known = await this.launcher.state(jobId);
    if (known) return known;
    const { repository, status, paths } = await this.survey(input.paths, request);
    const { head, entries } = status;
    if (head === undefined)
      throw new DomainError('unknown_commit', 'The branch has no commit yet.', 'Make the first with a git command.');
    if (!head.startsWith(expectedHead)) {
      const details = { actual_head: head };
      throw new DomainError('head_mismatch', `HEAD is ${head}.`, 'Look at the new commits first.', { details });
    }
    const unfinished = await unfinishedOperation(repository);
    if (unfinished ?? entries.some(isConflict)) {
      const cause = unfinished ? `A ${unfinished} is under way.` : 'Some files have conflicts.';
      throw new DomainError('conflicts', cause, 'Finish that with git commands, or ask the user to.');
    }
    for (const path of paths) await requireCommittable(request.project, path, entries);
    const command = { argv: ['sh', '-c', COMMIT_SCRIPT, 'commit', head, ...paths] };
    return this.launcher.start(request.project, { jobId, owner, command, stdin: message, timeoutSecs: TIMEOUT_SECS });
  }

  @Handles(restorePaths)
  async restore(input: InputOf<typeof restorePaths>, request: ProjectRequest): Promise<JobState> {
    const { jobId, owner } = input;
    const known = await this.launcher.state(jobId);
    if (known) return known;
    const { repository, status, paths } = await this.survey(input.paths, request);
    const mayDiffer = (await unwatchedFiles(repository.git)).map((path) => ({ path, code: ' M' }));
    for (const path of paths) await requireRestorable(request.project, path, [...status.entries, ...mayDiffer]);
    const command = { argv: [...GIT, 'restore', '--', ...paths] };
    return this.launcher.start(request.project, { jobId, owner, command, timeoutSecs: TIMEOUT_SECS });
  }

  private async survey(given: string[], { project, signal }: ProjectRequest): Promise<Survey> {
    requireRawShell(this.config);
    project.requireWritable();
    const entries = await Promise.all(given.map((path) => project.resolveEntry(path)));
    const repository = await findRepository(new Git(project.root, { signal }));
    if (!repository.git)
      throw new DomainError(
        repository.refused ? 'git_unavailable' : 'not_a_repository',
        repository.reason,
        'Tell the user.',
      );
    const paths = [...new Set(entries.map((entry) => relative(project.root, entry)))];
    return { repository, status: await readStatus(repository), paths };
  }
}

async function requireCommittable({ root }: Project, path: string, entries: StatusEntry[]): Promise<void> {
  const name = clip(path, 200);
  const stats = await lstat(join(root, path)).catch(ifMissing);
  if (stats?.isDirectory()) throw new DomainError('not_file', `${name} is a folder.`, 'Name each file to commit.');
  const change = entries.find((entry) => entry.path === path || entry.from === path);
  if (!change && !stats)
    throw new DomainError('not_found', `There is no file ${name}.`, 'git_status lists the changed ones.');
  if (!change) throw new DomainError('unchanged_path', `${name} is unchanged, or ignored.`, 'Leave it out.');
  // The commit replaces the file's entry in the index, which may be the only copy of what someone staged.
  const isStagedAsGone = change.from === path || change.code === 'D ';
  if (isStagedAsGone ? stats : /^[^ ?][^ ]/.test(change.code)) {
    const next = 'Ask the user. If what is staged is your own, git add the file first.';
    throw new DomainError('existing_staged', `What is staged for ${name} differs from the file.`, next);
  }
}

async function requireRestorable(
  { root, secrets }: Project,
  path: string,
  entries: Pick<StatusEntry, 'path' | 'code'>[],
): Promise<void> {
  const name = clip(path, 200);
  const within = entries.filter((entry) => entry.path === path || entry.path.startsWith(`${path}/`));
  // Git would empty a file that was added with --intent-to-add.
  const unsaved = within.find((entry) => /^ [AR]/.test(entry.code) || (entry.code === '??' && entry.path === path));
  if (unsaved) {
    const cause = `Git's index has no version of ${clip(unsaved.path, 200)}.`;
    throw new DomainError('not_found', cause, 'Leave it out, or delete it with edit_project_files.');
  }
  if (within.some((entry) => /^.[^ ?]/.test(entry.code) && secrets.hides(entry.path)))
    throw new DomainError('sensitive_path', `${name} holds a changed secret file.`, 'Name each file to restore.');
  for (const gone of within.filter(({ code }) => code.endsWith('D'))) {
    // Git would delete a folder that has the file's name, or a file that has its folder's.
    const isInTheWay = await lstat(join(root, gone.path)).then(
      Boolean,
      (error: unknown) => errorCode(error) === 'ENOTDIR',
    );
    if (isInTheWay)
      throw new DomainError(
        'already_exists',
        `Something untracked is in the place of ${clip(gone.path, 200)}.`,
        'Leave it out, or move that first.',
      );
  }
}
