import { DomainError, type InputOf, type SideBySide, clip, readSideBySide } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { structuredPatch } from 'diff';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { ProjectMasks } from '../programs/masks/project-masks.js';
import { Baselines } from '../snapshots/baselines.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { manifestText } from './driver/plan.js';

/** Enough to take in a whole test around its changed line. */
const CONTEXT_LINES = 12;
const MAX_ROWS = 1000;
const LINE_LENGTH = 400;
const DIFF_PATIENCE_MS = 2000;

type Row = SideBySide['rows'][number];

/** Shows a person a file as the session's work is judged against it, beside the file as it is now. */
@Injectable()
export class SideBySideHandler {
  constructor(
    private readonly baselines: Baselines,
    private readonly store: SnapshotStore,
    private readonly masks: ProjectMasks,
  ) {}

  @Handles(readSideBySide)
  async read(
    { sessionId, fingerprint, path }: InputOf<typeof readSideBySide>,
    { project }: ProjectRequest,
  ): Promise<SideBySide> {
    const { base } = await this.baselines.baseOf(project, sessionId);
    if (base === undefined || (await this.store.fingerprint(project)) !== fingerprint)
      throw new DomainError(
        'snapshot_changed',
        'The source has changed since this page was loaded.',
        'Review it again.',
      );
    if (project.secrets.hides(path) || !(await this.store.changedPaths(project, base, fingerprint)).includes(path))
      throw new DomainError('not_found', `${clip(path, 200)} is not among the changes.`, 'Reload the page.');
    const versions = await Promise.all([base, fingerprint].map((tree) => this.store.read(project, tree, path)));
    if (versions.some((bytes) => bytes?.includes(0))) return { path, rows: [], notice: 'It is a binary file.' };
    const masks = await this.masks.inFiles(project);
    const [before = '', after = ''] = versions.map((bytes) => masks.apply(manifestText(bytes ?? new Uint8Array())));
    const rows = rowsOf(before, after);
    const notice = !rows || rows.length > MAX_ROWS ? 'Not all of it is shown here. See the diff.' : undefined;
    return { path, rows: rows?.slice(0, MAX_ROWS) ?? [], notice };
  }
}

/** Nothing if the two differ too much to be lined up in time. */
function rowsOf(before: string, after: string): Row[] | undefined {
  const patch = structuredPatch('', '', before, after, '', '', { context: CONTEXT_LINES, timeout: DIFF_PATIENCE_MS });
  return patch?.hunks.flatMap(({ oldStart, newStart, lines }, index) => {
    const rows: Row[] = index > 0 ? [{}] : [];
    let [old, now, unpaired] = [oldStart, newStart, rows.length];
    for (const line of lines) {
      const text = clip(line.slice(1), LINE_LENGTH);
      if (line.startsWith('-')) rows.push({ before: { line: old++, text } });
      else if (line.startsWith('+')) Object.assign((rows[unpaired++] ??= {}), { after: { line: now++, text } });
      else if (line.startsWith(' '))
        unpaired = rows.push({ before: { line: old++, text }, after: { line: now++, text } });
    }
    return rows;
  });
}
