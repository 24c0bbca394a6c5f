import { DomainError, type InputOf, type OutputOf, acceptChanges, commitAccepted } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { type Change, diffCommand, listChanges } from '../../git/changes.js';
import { Git } from '../../git/git.js';
import { BY_MAGIC, type RawPath, pathspecs, perCommand } from '../../git/raw-path.js';
import type { ObjectStore } from '../../snapshots/object-store.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { isStandIn } from '../../snapshots/stand-in.js';
import { Comparisons } from '../diffs/comparisons.js';
import { commitOnNewBranch } from './commit-on-new-branch.js';

const MAX_PATCH_BYTES = 8 * 1024 * 1024;
const STAND_IN_BYTES = 200;

/** What a person has accepted, as a patch and as a commit. Neither touches the working files. */
@Injectable()
export class AcceptanceHandler {
  constructor(
    private readonly comparisons: Comparisons,
    private readonly store: SnapshotStore,
  ) {}

  @Handles(acceptChanges)
  async accept(
    { sessionId, fingerprint }: InputOf<typeof acceptChanges>,
    request: ProjectRequest,
  ): Promise<OutputOf<typeof acceptChanges>> {
    const snapshots = this.store.of(request.project);
    const compared = await this.comparisons.compare({ kind: 'session', sessionId }, request);
    const { tree: base = '', head } = compared.baseline ?? {};
    const copied = await withCopies(snapshots.objects, compared.changes);
    const paths = [...new Set([...copied].flatMap(({ before, after }) => [before.path, after.path]))];
    await snapshots.keep(async ({ tree }) => {
      if (tree !== fingerprint || compared.fingerprint !== fingerprint)
        throw new DomainError(
          'snapshot_changed',
          'The source has changed since this page was loaded.',
          'Review it again.',
        );
      await snapshots.accepted.put(sessionId, { version: 1, sessionId, base, tree, head, paths, at: Date.now() });
    });
    return {
      patch: (await patchOf(snapshots.objects, base, fingerprint, paths))?.toString('base64'),
      omitted: compared.changes.filter((change) => !copied.has(change)).map(({ file }) => file.path),
    };
  }

  @Handles(commitAccepted)
  async commit(
    input: InputOf<typeof commitAccepted>,
    { project, signal }: ProjectRequest,
  ): Promise<OutputOf<typeof commitAccepted>> {
    const { objects, accepted } = this.store.of(project);
    const record = await accepted.get(input.sessionId);
    if (record?.tree !== input.fingerprint)
      throw new DomainError(
        'commit_refused',
        'The runner no longer keeps that acceptance.',
        'Download the patch instead.',
      );
    const wanted = new Set(record.paths);
    const all = await listChanges({ ...objects.since(record.base, record.tree, signal), noRenames: true });
    const work = { ...input, objects, parent: record.head, changes: all.filter(({ after }) => wanted.has(after.path)) };
    return { commit: await project.write(() => commitOnNewBranch(new Git(project.root, { signal }), work)) };
  }
}

async function withCopies(objects: ObjectStore, changes: Change[]): Promise<Set<Change>> {
  const sizes = await objects.sizes(changes.flatMap(({ before, after }) => [before.id, after.id]));
  const small = await objects.read([...sizes].filter(([, size]) => size < STAND_IN_BYTES).map(([id]) => id));
  const isCopy = (id: string): boolean => !isStandIn(small.get(id) ?? Buffer.alloc(0));
  return new Set(
    changes.filter(({ notice, before, after }) => notice === undefined && isCopy(before.id) && isCopy(after.id)),
  );
}

/** Byte for byte, binary files included. Nothing if it is too large. */
async function patchOf(
  objects: ObjectStore,
  base: string,
  tree: string,
  paths: RawPath[],
): Promise<Buffer | undefined> {
  const source = { ...objects.since(base, tree), noRenames: true };
  const parts: Buffer[] = [];
  let maxBytes = MAX_PATCH_BYTES;
  try {
    for (const group of perCommand(paths)) {
      const within = pathspecs(group);
      const part = await source.git.run([...diffCommand(source, ['--patch', '--binary']), '--', ...within], {
        ...BY_MAGIC,
        maxBytes,
      });
      parts.push(part);
      maxBytes -= part.length;
    }
  } catch (error) {
    if (error instanceof DomainError && error.kind === 'too_large') return undefined;
    throw error;
  }
  return Buffer.concat(parts);
}
