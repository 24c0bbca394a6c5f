import {
  DiffPage,
  type DiffResult,
  DomainError,
  type InputOf,
  type ReviewedPart,
  isGenerated,
  isSelected,
  listingFor,
  readDiff,
  sha256Url,
  totalsOf,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { relative } from 'node:path';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { type Change, isUnhashed, listChanges, outcomeKey } from '../../git/changes.js';
import { ProjectMasks } from '../../programs/masks/project-masks.js';
import type { Project } from '../../projects/project.js';
import { Baselines } from '../../snapshots/baselines.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { survey } from '../../snapshots/survey.js';
import { Comparisons } from './comparisons.js';
import { Coverage } from './coverage.js';
import { maskDiff, sidesOf } from './mask-diff.js';
import { patches } from './patches.js';

const UNFOLDED_LINES = 10;

type Request = InputOf<typeof readDiff>;

/** The part of a file's diff that a page holds. */
interface Delivery {
  change: Change;
  diff: string;
  /** The diff with its secrets masked, which is what `from` and `to` count in. */
  shown: string;
  from: number;
  to: number;
}

@Injectable()
export class DiffHandler {
  constructor(
    private readonly comparisons: Comparisons,
    private readonly store: SnapshotStore,
    private readonly baselines: Baselines,
    private readonly masks: ProjectMasks,
  ) {}

  @Handles(readDiff)
  async read(input: Request, request: ProjectRequest): Promise<DiffResult> {
    const { project } = request;
    const paths = await Promise.all(input.paths.map((path) => selector(project, path)));
    const { changes: all, ...compared } = await this.comparisons.compare(input.comparison, request);
    const isFolded = (path: string): boolean =>
      input.foldsGenerated === 'all' || (input.foldsGenerated === 'unnamed' && !paths.includes(path));
    const changes = all
      .filter(({ file }) => isSelected(file, paths))
      .map((change) => (isFolded(change.file.path) ? folded(change) : change))
      .sort((a, b) => Number(isGenerated(a.file.path)) - Number(isGenerated(b.file.path)));
    const snapshot = await snapshotOf(project, changes, compared.fingerprint);
    if (input.from && input.from.snapshot !== snapshot) {
      throw new DomainError('snapshot_changed', 'The files have changed since the first page.', 'Start again from it.');
    }
    const listed = changes.map(({ file }) => file);
    const { files, textBytes, next } = listingFor(listed, snapshot, input);
    const result: DiffResult = { ...compared, ...totalsOf(listed), files, next, sections: [], hunks: 0, reviewed: [] };
    if (!input.withText) return result;

    const masks = await this.masks.inFiles(project, { exact: true });
    const page = new DiffPage({ ...input, maxBytes: textBytes });
    const deliveries: Delivery[] = [];
    let { file, offset } = input.from ?? { file: 0, offset: 0 };
    for await (const [change, diff] of patches(changes.slice(file))) {
      const shown = await maskDiff(diff, masks, sidesOf(change));
      const { text, reached } = page.take(shown, offset);
      if (text !== '') {
        result.sections.push({ path: change.file.path, from: change.file.from, text });
        deliveries.push({ change, diff, shown, from: offset, to: reached });
      }
      [file, offset] = reached < shown.length ? [file, reached] : [file + 1, 0];
      if (page.isFull) break;
    }
    return {
      ...result,
      hunks: page.hunks,
      next: file < changes.length ? { snapshot, file, offset } : undefined,
      ...(await this.evidence(input, deliveries, compared.fingerprint, request)),
    };
  }

  /** Which deliveries count as a review of the session's changes, and of which source. */
  private async evidence(
    { comparison, reviewFor }: Request,
    deliveries: Delivery[],
    readAt: string | undefined,
    { project, signal }: ProjectRequest,
  ): Promise<Partial<DiffResult>> {
    if (reviewFor === undefined || deliveries.length === 0) return {};
    if (comparison.kind === 'session' && comparison.sessionId === reviewFor)
      return { reviewed: deliveries.map((delivery) => partOf(delivery, delivery.change)) };
    const { tree } = await this.baselines.of(project, reviewFor);
    if (tree === undefined) return {};
    const fingerprint = await this.store.fingerprint(project).catch((error: unknown) => {
      if (error instanceof DomainError && error.kind === 'snapshot_too_large') return undefined;
      throw error;
    });
    if (fingerprint === undefined || (comparison.kind === 'workspace' && fingerprint !== readAt)) return {};
    const source = this.store.of(project).objects.since(tree, fingerprint, signal);
    const coverage = new Coverage(await listChanges({ ...source, noRenames: true }));
    const reviewed: ReviewedPart[] = [];
    for (const delivery of deliveries) {
      if (await coverage.isCoveredBy(delivery.change, delivery.diff))
        reviewed.push(partOf(delivery, coverage.ownChangeOf(delivery.change)));
    }
    return { fingerprint, reviewed };
  }
}

function folded(change: Change): Change {
  const { path, from = path, additions, deletions } = change.file;
  if (![path, from].every(isGenerated) || additions + deletions <= UNFOLDED_LINES || change.notice !== undefined)
    return change;
  return { ...change, notice: `Generated: +${additions} -${deletions} lines. Name it in paths to read them.` };
}

/** A link is selected itself, since that is what Git compares. */
async function selector(project: Project, path: string): Promise<string> {
  return /^\.\/*$/.test(path) ? '.' : relative(project.root, await project.resolveEntry(path));
}

/** Names the content of a comparison, so that its pages cannot come from different states. */
async function snapshotOf({ root }: Project, changes: Change[], fingerprint: string | undefined): Promise<string> {
  const unhashed = changes.filter(({ after }) => isUnhashed(after)).map(({ after }) => after.path);
  const workingFiles =
    unhashed.length === 0 ? [] : (fingerprint ?? (await survey(root, unhashed)).map(({ stats }) => stats));
  return digest(JSON.stringify([changes.map(({ before, after }) => [before, after]), workingFiles]));
}

function partOf({ change: { file }, shown, from, to }: Delivery, own: Pick<Change, 'before' | 'after'>): ReviewedPart {
  const paths = file.from === undefined ? [file.path] : [file.from, file.path];
  return { paths, version: outcomeKey(own), diffId: digest(shown), from, to, isLast: to === shown.length };
}

function digest(text: string): string {
  return sha256Url(text, 12);
}
