import {
  ChosenFiles,
  DomainError,
  type InputOf,
  OfRevision,
  type OutputOf,
  Publication,
  draftCommit,
  errorMessage,
  findDestination,
  fromHome,
  makeCommit,
  publishCommit,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { mkdtemp, realpath } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { RunnerConfig } from '../../config/runner-config.js';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { isWithin } from '../../files/is-within.js';
import { removeTree } from '../../files/remove-tree.js';
import { listChanges } from '../../git/changes.js';
import { Git, TRUE_OBJECTS } from '../../git/git.js';
import { type Repository, findRepository } from '../../git/repository.js';
import { Grants } from '../../programs/grants.js';
import { ProgramLauncher } from '../../programs/program-launcher.js';
import { ProjectRegistry } from '../../projects/project-registry.js';
import { Project } from '../../projects/project.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { KeptRevisions } from '../revisions/kept-revisions.js';
import { branchRef, commitOnBranch, identityOf } from './commit-on-branch.js';
import { Converter } from './converter.js';
import { draft } from './draft.js';
import { forgeAt, linkFor, proposeWithGh } from './forge.js';
import { Outbox } from './outbox.js';
import { OwnersPrograms } from './owners-programs.js';
import { type Remote, Remotes, withoutCredentials } from './remotes.js';

/** Turns accepted files into a commit, and that into a pull request. */
@Injectable()
export class DeliveryHandler {
  /** Two requests at once must not both find that there is no pull request yet. */
  private readonly publishing = new Mutex();

  constructor(
    private readonly revisions: KeptRevisions,
    private readonly store: SnapshotStore,
    private readonly remotes: Remotes,
    private readonly launcher: ProgramLauncher,
    private readonly projects: ProjectRegistry,
    private readonly grants: Grants,
    private readonly config: RunnerConfig,
  ) {}

  @Handles(findDestination)
  async destination(revision: OfRevision, request: ProjectRequest): Promise<OutputOf<typeof findDestination>> {
    return { destination: await this.remotes.destinationOf(await this.revisions.find(revision, request), request) };
  }

  @Handles(draftCommit)
  async draft(choice: ChosenFiles, request: ProjectRequest): Promise<OutputOf<typeof draftCommit>> {
    const { project, signal } = request;
    const [repository, chosen] = await Promise.all([repositoryOf(request), this.revisions.chosen(choice, request)]);
    const snapshots = this.store.of(project);
    const listed = await listChanges(snapshots.objects.since(chosen.kept.base, chosen.kept.tree, signal));
    const origins = new Map(listed.map(({ before, after }) => [after.path, before.path]));
    return inScratch(project, (dir) => {
      const converter = new Converter(repository, snapshots.objects, dir, signal);
      return project.write(() => draft({ ...chosen, origins, snapshots, converter, secrets: project.secrets }));
    });
  }

  @Handles(makeCommit)
  async commit(order: InputOf<typeof makeCommit>, request: ProjectRequest): Promise<OutputOf<typeof makeCommit>> {
    const { git } = await repositoryOf(request);
    return { commit: await request.project.write(() => commitOnBranch(git, order)) };
  }

  @Handles(publishCommit)
  async publish(order: InputOf<typeof publishCommit>, request: ProjectRequest): Promise<Publication> {
    const { branch, commit, earlier } = order;
    const [{ git }, kept] = await Promise.all([repositoryOf(request), this.revisions.find(order, request)]);
    const [remote, ref] = await Promise.all([this.remoteAt(order.url, git), branchRef(git, branch)]);
    const push = async (dir: string): Promise<Publication> => {
      const outbox = await Outbox.open(
        this.launcher,
        git,
        remote,
        dir,
        await identityOf(git, order.author, Date.now()),
        kept.head,
      );
      const tip = await outbox.tipOf(ref);
      if (tip !== undefined && ![commit, ...earlier].includes(tip))
        throw new DomainError(
          'already_exists',
          `The remote's branch ${branch} has commits that Farhand did not make.`,
          'Choose another name.',
        );
      await outbox.pushLfsFiles(commit);
      // The note goes first, so that the checks which the branch sets off can find it.
      const refusal = await outbox.pushNote(commit, order.note);
      const answer = await outbox.pushBranch(commit, ref, tip);

      const forge = forgeAt(remote.written) ?? forgeAt(remote.url);
      const base =
        kept.branch !== undefined && (await outbox.tipOf(`refs/heads/${kept.branch}`)) ? kept.branch : undefined;
      const caveats = refusal === undefined ? [] : [`The remote refused the statement: ${refusal}`];
      const url = await (forge &&
        proposeWithGh(new OwnersPrograms(this.launcher, dir), forge, { ...order, base }).catch((error: unknown) => {
          caveats.push(errorMessage(error));
          return undefined;
        }));
      return {
        url: url ?? linkFor(forge, branch, answer),
        isPullRequest: url !== undefined,
        caveat: caveats.join(' ') || undefined,
      };
    };
    return this.publishing.runExclusive(() => inScratch(request.project, push));
  }

  private async remoteAt(shownUrl: string, git: Git): Promise<Remote> {
    const remote = await this.remotes.of(git);
    if (!remote || withoutCredentials(remote.url) !== shownUrl)
      throw new DomainError(
        'push_failed',
        'The repository no longer pushes to the address that you were shown.',
        'Deliver it again.',
      );
    const path = remote.url.startsWith('file://') ? fileURLToPath(remote.url) : remote.url;
    const places = isAbsolute(path) ? [path, await realpath(path).catch(() => path)] : [];
    // A push to a folder runs that repository's hooks.
    const writable = [
      ...this.projects.all().flatMap((project) => [project.root, ...(this.grants.lasting(project).write ?? [])]),
      ...this.config.settings.policy.writable_paths.map(fromHome),
    ];
    if (writable.some((folder) => places.some((place) => isWithin(folder, place) || isWithin(place, folder))))
      throw new DomainError(
        'push_failed',
        'The remote is a folder in which a session can write hooks.',
        'Commit without pushing.',
      );
    return remote;
  }
}

async function repositoryOf({ project, signal }: ProjectRequest): Promise<Repository> {
  const repository = await findRepository(new Git(project.root, { signal, env: TRUE_OBJECTS }));
  if (!repository.git) throw new DomainError('commit_refused', repository.reason, 'Download the patch instead.');
  return repository;
}

async function inScratch<Result>({ stateDir }: Project, work: (dir: string) => Promise<Result>): Promise<Result> {
  const dir = await mkdtemp(join(stateDir, 'delivery-'));
  try {
    return await work(dir);
  } finally {
    await removeTree(dir);
  }
}
