import {
  DiffPage,
  type InputOf,
  MAX_REVISION_FILES,
  type OutputOf,
  RevisionFile,
  isGenerated,
  jsonBytes,
  sealRevision,
  sha256Hex,
  sha256Url,
  totalsOf,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { UndoRecord } from '../../edits/undo/undo-log.js';
import { sessionsActiveSince } from '../../edits/undo/undo-folders.js';
import { UndoStore } from '../../edits/undo/undo-store.js';
import { ABSENT, type Change } from '../../git/changes.js';
import { Masks } from '../../masking/masks.js';
import { inBatches } from '../../pacing/batches.js';
import { ProjectMasks } from '../../programs/masks/project-masks.js';
import { Project } from '../../projects/project.js';
import { ObjectStore } from '../../snapshots/object-store.js';
import type { KeptRevision } from '../../snapshots/project-snapshots.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { standsFor } from '../../snapshots/stand-in.js';
import { Remotes } from '../delivery/remotes.js';
import { maskDiff, sidesOf } from '../diffs/mask-diff.js';
import { patches } from '../diffs/patches.js';
import { Authorship } from './authorship.js';
import { KeptRevisions } from './kept-revisions.js';

const KIB = 1024;
const DIFF_BYTES = { file: 2048 * KIB, all: 8192 * KIB };
const CONTENT_BYTES = { file: 256 * KIB, all: 8192 * KIB };
/** Read only from the file as it was, since a session could add the mark to have its change folded away. */
const GENERATED_MARK = /@generated\b|Code generated .* DO NOT EDIT/;
const MARK_WITHIN_BYTES = 500;

interface Blob {
  sha256: string;
  isMarked: boolean;
  text?: string;
}

type Sealed = OutputOf<typeof sealRevision>;

/** Gives the server all that a person needs to read a session's changes without the runner. */
@Injectable()
export class SealHandler {
  constructor(
    private readonly revisions: KeptRevisions,
    private readonly store: SnapshotStore,
    private readonly masks: ProjectMasks,
    private readonly remotes: Remotes,
  ) {}

  @Handles(sealRevision)
  async seal(input: InputOf<typeof sealRevision>, request: ProjectRequest): Promise<Sealed> {
    const { project } = request;
    const { kept, changes } = await this.revisions.keep(input, request);
    const listed = changes.slice(0, MAX_REVISION_FILES);
    const [blobs, authorship, masks, destination] = await Promise.all([
      readBlobs(this.store.of(project).objects, listed),
      authorshipOf(project, kept),
      this.masks.inFiles(project, { exact: true }),
      this.remotes.destinationOf(kept, request),
    ]);
    const described = listed
      .map((change) => ({ change, file: describe(change, blobs, authorship) }))
      .sort((a, b) => Number(a.file.generated ?? false) - Number(b.file.generated ?? false));
    const known = new Set(input.knownKeys);
    const unknown = described.flatMap(({ change, file }) => (known.has(file.key) ? [] : change));
    return {
      changes: {
        ...totalsOf(changes.map(({ file }) => file)),
        files: described.map(({ file }) => file),
        secretFiles: authorship.writtenPaths.filter((path) => project.secrets.hides(path)).length,
      },
      texts: await textsOf(unknown, blobs, masks),
      summary: input.summary && masks.apply(input.summary),
      destination,
    };
  }
}

async function authorshipOf(project: Project, { sessionId, openedAt }: KeptRevision): Promise<Authorship> {
  const recordsOf = async (id: string): Promise<UndoRecord[]> => (await new UndoStore(project, id).load()).records;
  const others = (await sessionsActiveSince(project, openedAt)).filter((id) => id !== sessionId);
  return new Authorship(await recordsOf(sessionId), (await inBatches(others, recordsOf)).flat());
}

async function readBlobs(objects: ObjectStore, changes: Change[]): Promise<Map<string, Blob>> {
  const shownWhole = new Set(changes.flatMap(({ after, file, notice }) => ((notice ?? file.binary) ? [] : after.id)));
  const blobs = new Map<string, Blob>();
  let room = CONTENT_BYTES.all;
  for await (const [id, bytes] of objects.readEach(changes.flatMap(({ before, after }) => [before.id, after.id]))) {
    const fits = shownWhole.has(id) && bytes.length <= CONTENT_BYTES.file && (room -= bytes.length) >= 0;
    blobs.set(id, {
      sha256: standsFor(bytes)?.sha256 ?? sha256Hex(bytes),
      isMarked: GENERATED_MARK.test(bytes.toString('latin1', 0, MARK_WITHIN_BYTES)),
      text: fits ? bytes.toString() : undefined,
    });
  }
  return blobs;
}

function describe(change: Change, blobs: Map<string, Blob>, authorship: Authorship): RevisionFile {
  const { file } = change;
  const [was, is] = [change.before, change.after].map(({ mode, id }) => (mode === ABSENT ? undefined : blobs.get(id)));
  const [before, after] = [was?.sha256, is?.sha256];
  const author = authorship.of(
    file.from === undefined
      ? [[file.path, { before, after }]]
      : [
          [file.from, { before }],
          [file.path, { after }],
        ],
  );
  return {
    ...file,
    author,
    generated: isGenerated(file.path) || was?.isMarked === true || undefined,
    key: keyOf(change),
  };
}

function keyOf({ before, after, notice }: Change): string {
  return sha256Url(JSON.stringify([before, after, notice]), 22);
}

async function textsOf(changes: Change[], blobs: Map<string, Blob>, masks: Masks): Promise<Sealed['texts']> {
  const texts: Sealed['texts'] = [];
  let room = DIFF_BYTES.all;
  for await (const [change, whole] of patches(changes)) {
    const shown = await maskDiff(whole, masks, sidesOf(change));
    const maxBytes = Math.min(DIFF_BYTES.file, room);
    const { text: diff, reached } =
      jsonBytes(shown) <= maxBytes ? { text: shown, reached: shown.length } : new DiffPage({ maxBytes }).take(shown, 0);
    const text = change.notice === undefined ? blobs.get(change.after.id)?.text : undefined;
    const content = change.file.status === 'deleted' ? '' : text && masks.apply(text);
    texts.push([keyOf(change), { diff, isCut: reached < shown.length, content }]);
    if ((room -= jsonBytes(diff)) < KIB) break;
  }
  return texts;
}
