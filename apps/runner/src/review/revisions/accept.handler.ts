import { ChosenFiles, DomainError, type OutputOf, acceptRevision } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { diffCommand } from '../../git/changes.js';
import { shown } from '../../git/raw-path.js';
import { type Difference, ObjectStore } from '../../snapshots/object-store.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { standInsAmong } from '../../snapshots/stand-in.js';
import { KeptRevisions } from './kept-revisions.js';

const MAX_PATCH_BYTES = 8 * 1024 * 1024;

@Injectable()
export class AcceptHandler {
  constructor(
    private readonly revisions: KeptRevisions,
    private readonly store: SnapshotStore,
  ) {}

  @Handles(acceptRevision)
  async accept(choice: ChosenFiles, request: ProjectRequest): Promise<OutputOf<typeof acceptRevision>> {
    const snapshots = this.store.of(request.project);
    const { objects } = snapshots;
    const { kept, changes } = await this.revisions.chosen(choice, request);
    const { sessionId, base, head } = await snapshots.keepRevision(kept);
    const standIns = await standInsAmong(
      objects,
      changes.flatMap(({ before, after }) => [before.id, after.id]),
    );
    const withheld = new Set(kept.withheld);
    const isWhole = ({ before, after }: Difference): boolean =>
      !withheld.has(after.path) && !standIns.has(before.id) && !standIns.has(after.id);
    const treeWith = (some: Difference[]): Promise<string> =>
      snapshots.mix(base, () => Promise.resolve(some.map(({ after }) => after)));

    const paths = changes.map(({ after }) => after.path);
    await snapshots.accepted.put(sessionId, {
      version: 1,
      sessionId,
      base,
      tree: await treeWith(changes),
      head,
      paths,
      at: Date.now(),
    });
    return {
      patch: (await patchOf(objects, base, await treeWith(changes.filter(isWhole))))?.toString('base64'),
      omitted: changes.filter((change) => !isWhole(change)).map(({ after }) => shown(after.path)),
    };
  }
}

/** Byte for byte, binary files included. Nothing if it is too large. */
async function patchOf(objects: ObjectStore, base: string, tree: string): Promise<Buffer | undefined> {
  const source = { ...objects.since(base, tree), noRenames: true };
  try {
    return await source.git.run(diffCommand(source, ['--patch', '--binary']), { maxBytes: MAX_PATCH_BYTES });
  } catch (error) {
    if (error instanceof DomainError && error.kind === 'too_large') return undefined;
    throw error;
  }
}
