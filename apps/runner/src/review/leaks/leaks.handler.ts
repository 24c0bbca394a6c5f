import {
  type Baseline,
  DomainError,
  type InputOf,
  type Leak,
  type Leaks,
  allowLeaks,
  findLeaks,
  sha256Url,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { join } from 'node:path';
import { z } from 'zod';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { Git } from '../../git/git.js';
import { findCommit, findRepository } from '../../git/repository.js';
import type { Masks } from '../../masking/masks.js';
import { ProjectMasks } from '../../programs/masks/project-masks.js';
import type { Project } from '../../projects/project.js';
import { Baselines } from '../../snapshots/baselines.js';
import { Records } from '../../snapshots/records.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { type Found, notInTree, secretsWritten } from './new-secrets.js';
import { sessionCommits } from './session-commits.js';
import { type Written, writtenBy } from './written-blobs.js';

const LISTED = 50;
const Allowed = z.object({ version: z.literal(1), hashes: z.array(z.string()) });
const ALLOWED = 'values';

type Request = InputOf<typeof findLeaks>;
type Placed = Found & Pick<Leak, 'state'>;

/** Finds the secrets that a session has put where Git could publish them. */
@Injectable()
export class LeaksHandler {
  constructor(
    private readonly baselines: Baselines,
    private readonly store: SnapshotStore,
    private readonly masks: ProjectMasks,
  ) {}

  @Handles(findLeaks)
  async find(input: Request, request: ProjectRequest): Promise<Leaks> {
    const { found, fingerprint } = await this.search(input, request);
    const leaks = onceEach(found).map(({ blob, values, commit, ...leak }) => ({
      ...leak,
      commit: commit?.slice(0, 7),
    }));
    return { leaks: leaks.slice(0, LISTED), total: leaks.length, digest: digestOf(found), fingerprint };
  }

  @Handles(allowLeaks)
  async allow(
    { digest, ...input }: InputOf<typeof allowLeaks>,
    request: ProjectRequest,
  ): Promise<Record<string, never>> {
    const { found } = await this.search(input, request);
    if (digestOf(found) !== digest) {
      throw new DomainError(
        'snapshot_changed',
        'The secrets have changed since this page was loaded.',
        'Review it again.',
      );
    }
    const records = allowedIn(request.project);
    await request.project.write(async () => {
      const hashes = [
        ...((await records.get(ALLOWED))?.hashes ?? []),
        ...found.flatMap(({ values }) => values.map(hashOf)),
      ];
      await records.put(ALLOWED, { version: 1, hashes: [...new Set(hashes)] });
    });
    return {};
  }

  private async search(
    { sessionId, ageMs }: Request,
    { project, signal }: ProjectRequest,
  ): Promise<{ found: Placed[]; fingerprint?: string }> {
    const openedAt = Date.now() - ageMs;
    const baseline = await this.baselines.of(project, sessionId);
    const masks = await this.masks.inFiles(project, { exact: true });
    const { tree } = baseline;
    const snapshots = this.store.of(project).objects.git({ signal });
    const fingerprint = tree && (await this.store.fingerprint(project));
    const changed =
      tree && fingerprint && tree !== fingerprint ? await writtenBy(snapshots, ['diff-tree', tree, fingerprint]) : [];
    const git = new Git(project.root, { signal });
    const [working, { staged, committed }] = await Promise.all([
      secretsWritten(snapshots, changed, masks),
      heldByGit(project, git, baseline, openedAt, masks),
    ]);
    const placed = (state: Leak['state'], found: Found[]): Placed[] => found.map((secret) => ({ ...secret, state }));
    // A value from a file that was never committed is new to whoever gets the work.
    const head = working.length > 0 && baseline.head ? await findCommit(git, baseline.head) : undefined;
    const fresh = new Set([
      ...(await notInTree(snapshots, tree, working)),
      ...(head ? await notInTree(git, head, working) : []),
    ]);
    const all = [
      ...placed('committed', committed),
      ...placed('staged', await notInTree(snapshots, tree, staged)),
      ...placed(
        'working',
        working.filter((found) => fresh.has(found)),
      ),
    ];
    const allowed = new Set(all.length > 0 ? (await allowedIn(project).get(ALLOWED))?.hashes : []);
    return { found: all.filter(({ values }) => !values.every((value) => allowed.has(hashOf(value)))), fingerprint };
  }
}

/** Committing what lay uncommitted in the folder is the session's doing, so commits are judged against the opening commit. */
async function heldByGit(
  { secrets }: Project,
  git: Git,
  baseline: Baseline,
  openedAt: number,
  masks: Masks,
): Promise<Record<'staged' | 'committed', Found[]>> {
  if ((baseline.tree ?? baseline.head) === undefined || !(await findRepository(git)).git)
    return { staged: [], committed: [] };
  const [head, now] = await Promise.all([baseline.head && findCommit(git, baseline.head), findCommit(git, 'HEAD')]);
  const base = now ?? (await git.text(['hash-object', '-t', 'tree', '--stdin']));
  const [inIndex, commits] = await Promise.all([
    writtenBy(git, ['diff-index', '--cached', base]),
    sessionCommits(git, head, openedAt),
  ]);
  const inCommits = commits.length > 0 ? await writtenBy(git, ['diff-tree', '--stdin', '--root', '-c'], commits) : [];
  const isSecretFile = ({ path }: Written): boolean => secrets.hides(path);
  const inOrdinaryFiles = async (written: Written[]): Promise<Found[]> =>
    notInTree(
      git,
      head,
      await secretsWritten(
        git,
        written.filter((file) => !isSecretFile(file)),
        masks,
      ),
    );
  return {
    // A staged secret file is a matter of hygiene, which goes by its name.
    staged: await inOrdinaryFiles(inIndex),
    committed: [
      ...(await secretFiles(git, head, inCommits.filter(isSecretFile), masks)),
      ...(await inOrdinaryFiles(inCommits)),
    ],
  };
}

/** Each counts whatever it holds, unless the opening commit has that very content, as it does after a rebase. */
async function secretFiles(git: Git, head: string | undefined, written: Written[], masks: Masks): Promise<Found[]> {
  if (written.length === 0) return [];
  const old = new Set(head === undefined ? [] : (await git.text(['ls-tree', '-r', '-z', head])).match(/\w+(?=\t)/g));
  const inside = await secretsWritten(git, written, masks);
  return written
    .filter(({ id }) => !old.has(id))
    .map(({ path, id, commit }) => {
      const line = inside.find(({ blob }) => blob === id)?.line;
      return { path, line, what: 'secret file', commit, blob: id, values: [`file ${id}`] };
    });
}

/** A value is named once for a file, where it is hardest to take back. So is a line that several rules recognise. */
function onceEach(found: Placed[]): Placed[] {
  const [states, places] = [new Map<string, string>(), new Set<string>()];
  return found.filter(({ path, line, blob, values }) => {
    const [secret, place] = [JSON.stringify([path, values]), JSON.stringify([path, blob, line])];
    if (!states.has(secret)) states.set(secret, blob);
    return states.get(secret) === blob && !places.has(place) && places.add(place);
  });
}

/** Of places and not of values, since it leaves this machine and a short password could be guessed from it. */
function digestOf(found: Placed[]): string {
  return hashOf(JSON.stringify(found.map(({ path, line, blob, state }) => [path, line, blob, state])));
}

function hashOf(text: string): string {
  return sha256Url(text, 22);
}

function allowedIn({ stateDir }: Project): Records<typeof Allowed> {
  return new Records(join(stateDir, 'not-secret'), Allowed);
}
