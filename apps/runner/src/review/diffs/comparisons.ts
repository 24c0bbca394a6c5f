import { type Baseline, type Comparison, DomainError, clip } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { RunnerConfig } from '../../config/runner-config.js';
import type { ProjectRequest } from '../../connection/handles.js';
import { type Change, type Version, listChanges } from '../../git/changes.js';
import { Git } from '../../git/git.js';
import { fields, perCommand, shown } from '../../git/raw-path.js';
import { type Repository, findCommit, findRepository } from '../../git/repository.js';
import { submodules } from '../../git/submodules.js';
import { UNTRACKED_SOURCE } from '../../git/tool-caches.js';
import { secretsMoved, withholdSecrets } from '../../git/withhold-secrets.js';
import { filterInTurns } from '../../pacing/turns.js';
import { Baselines } from '../../snapshots/baselines.js';
import { EMPTY_TREE } from '../../snapshots/object-store.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { MB } from '../../snapshots/source-index.js';
import { withoutTouched } from './patches.js';

interface Compared {
  /** Safe to show. */
  changes: Change[];
  hidden: number;
  /** The snapshot taken before the working files were read. */
  fingerprint?: string;
  baseline?: Baseline;
  caveat?: string;
}

interface Found extends Omit<Compared, 'hidden'> {
  /** Secret files that are not among `changes`. */
  hidden?: number;
  /** Where to look for moved secrets, if `changes` cannot show them. */
  traces?: Change[];
}

/** Finds the files that differ in each kind of comparison. */
@Injectable()
export class Comparisons {
  constructor(
    private readonly store: SnapshotStore,
    private readonly baselines: Baselines,
    private readonly config: RunnerConfig,
  ) {}

  async compare(comparison: Comparison, request: ProjectRequest): Promise<Compared> {
    const { project } = request;
    const { changes, traces = changes, hidden = 0, ...found } = await this.find(comparison, request);
    const { fingerprint } = found;
    const workingFiles = async (): Promise<Version[]> =>
      fingerprint === undefined ? [] : this.store.of(project).objects.entries(fingerprint);
    const moved = await secretsMoved(traces, project.secrets, workingFiles);
    const visible = await withholdSecrets(changes, project.secrets, moved);
    return { ...found, changes: visible, hidden: hidden + changes.length - visible.length };
  }

  async repository(request: ProjectRequest): Promise<Repository> {
    const repository = await findRepository(this.git(request));
    if (repository.git) return repository;
    const next = "Use show_changes with a session_id, which compares with the session's start.";
    throw new DomainError(repository.refused ? 'git_unavailable' : 'not_a_repository', repository.reason, next);
  }

  private async find(comparison: Comparison, request: ProjectRequest): Promise<Found> {
    if (comparison.kind === 'session') return this.session(comparison.sessionId, request);
    const repository = await this.repository(request);
    if (comparison.kind === 'workspace') return this.workspace(repository, request);
    const { git } = repository;
    const command =
      comparison.kind === 'staged'
        ? ['diff-index', '--cached', '--ita-invisible-in-index', await headOrNothing(git)]
        : ['diff-tree', await requireCommit(git, comparison.base), await requireCommit(git, comparison.head)];
    return { changes: await listChanges({ git, command, mount: '', endsAtWorkingFiles: false }) };
  }

  private async session(sessionId: string, request: ProjectRequest): Promise<Found> {
    const { project, signal } = request;
    const baseline = await this.baselines.of(project, sessionId);
    if (baseline.tree === undefined) {
      throw new DomainError(
        'baseline_missing',
        `This session has no baseline. ${baseline.reason ?? ''}`,
        'Compare with HEAD instead, or start a new session.',
      );
    }
    const fingerprint = await this.store.fingerprint(project);
    const changes = await listChanges(this.store.of(project).objects.since(baseline.tree, fingerprint, signal));
    // Snapshots hold no secrets, so only the repository can tell that one was moved.
    const repository = changes.length > 0 ? await findRepository(this.git(request)) : undefined;
    const head = repository?.git && baseline.head && (await findCommit(repository.git, baseline.head));
    const traces = repository?.git && head ? await trackedChanges(repository, head) : [];
    return { changes, traces, fingerprint, baseline, caveat: baseline.reason };
  }

  /** Tracked files are the repository's to compare, as it knows their line endings. The rest come from a snapshot. */
  private async workspace(repository: Repository, { project, signal }: ProjectRequest): Promise<Found> {
    let caveat: string | undefined;
    const fingerprint = await this.store.fingerprint(project).catch((error: unknown) => {
      if (!(error instanceof DomainError) || error.kind !== 'snapshot_too_large') throw error;
      caveat = `Untracked files are left out. ${error.explanation}`;
      return undefined;
    });
    const lists: Change[][] = [];
    const untracked: string[] = [];
    for (const part of [repository, ...(await submodules(repository))]) {
      const [tracked, others] = await Promise.all([
        headOrNothing(part.git).then((head) => trackedChanges(part, head)),
        part.git.run(['ls-files', '-z', ...UNTRACKED_SOURCE]),
      ]);
      lists.push(tracked);
      for (const path of fields(others)) untracked.push(part.mount + path.replace(/\/$/, ''));
    }
    if (fingerprint !== undefined) {
      const source = this.store.of(project).objects.since(EMPTY_TREE, fingerprint, signal);
      for (const paths of perCommand(untracked)) lists.push(await listChanges(source, paths));
    }
    const secrets = await filterInTurns(untracked, (path) => project.secrets.hides(shown(path)));
    return { changes: lists.flat(), hidden: secrets.length, fingerprint, caveat };
  }

  private git({ project, signal }: ProjectRequest): Git {
    const config = {
      'core.bigFileThreshold': String(Math.ceil(this.config.settings.snapshots.max_file_mb * MB)),
      'diff.suppressBlankEmpty': 'false',
    };
    return new Git(project.root, { signal, config });
  }
}

async function trackedChanges({ git, mount }: Repository, since: string): Promise<Change[]> {
  return withoutTouched(await listChanges({ git, command: ['diff-index', since], mount, endsAtWorkingFiles: true }));
}

/** Before the first commit, that is the empty tree, whose id depends on the repository's hash function. */
async function headOrNothing(git: Git): Promise<string> {
  return (await findCommit(git, 'HEAD')) ?? git.text(['hash-object', '-t', 'tree', '--stdin']);
}

export async function requireCommit(git: Git, name: string): Promise<string> {
  const id = await findCommit(git, name);
  if (id !== undefined) return id;
  throw new DomainError(
    'unknown_commit',
    `The repository has no commit ${clip(name, 80)}.`,
    'Find its id with git log.',
  );
}
