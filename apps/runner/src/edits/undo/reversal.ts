import { DomainError, type OnConflict, clip } from '@farhand/protocol';
import type { Project } from '../../projects/project.js';
import { stepsOf } from '../draft-steps.js';
import { Draft, type DraftChange } from '../draft.js';
import type { CommitOptions, FileStep } from '../transaction/steps.js';
import type { Conflict } from './merge.js';
import { recordsOf } from './record-list.js';
import { Restoration } from './restoration.js';
import { revertFiles, revertFolder } from './revert-files.js';
import { GitReversal, isGits } from './revert-git.js';
import { withRenames } from './scope.js';
import { Tally } from './tally.js';
import { type UndoRecord, isFolder, pathsOf, stateOf } from './undo-log.js';
import type { UndoStore } from './undo-store.js';

const SHOWN_CONFLICTS = 20;
const SHOWN_RANGES = 8;

/** The plan for taking back some records. Files that only edits have changed are held to the rules of an edit. */
export class Reversal {
  readonly tally = new Tally();
  readonly edits: Draft;
  readonly commands: Restoration;

  /** `others` are the session's records that stay. */
  constructor(
    private readonly project: Project,
    private readonly records: UndoRecord[],
    private readonly others: UndoRecord[],
  ) {
    this.edits = new Draft(project);
    this.commands = new Restoration(project, [...others, ...records]);
  }

  async plan(store: UndoStore, onConflict: OnConflict | undefined): Promise<this> {
    const { records, tally } = this;
    const working = records.filter((record) => !isGits(record));
    const ofCommands = new Set(withRenames(working, ({ job }) => job !== undefined));
    const options = { overwrite: onConflict === 'overwrite' };
    const ofEdits = working.filter((record) => !ofCommands.has(record));
    await revertFiles(this.edits, store, ofEdits, tally, options);
    await revertFiles(this.commands, store, [...ofCommands], tally, options);
    for (const record of working.filter(isFolder).reverse()) await revertFolder(this.commands, record, tally);
    await new GitReversal(this.commands, store, tally).revert(records.filter(isGits), this.others.filter(isGits));

    // What stands in the way may be the session's own change, which it has not asked to take back.
    const doubtful = new Set(this.others.filter(({ uncertain }) => uncertain).flatMap(pathsOf));
    for (const [path, { reason }] of tally.conflicts) {
      if (onConflict === undefined && !doubtful.has(path)) continue;
      tally.conflicts.delete(path);
      tally.leave({ path }, reason);
    }
    if (tally.conflicts.size > 0) throw this.refusal(tally.conflicts);
    return this;
  }

  changes(): (DraftChange & Pick<UndoRecord, 'repo'>)[] {
    return [...this.edits.changes(), ...this.commands.changes()];
  }

  /** What it does, as records that follow `earlier`. Those of commands' paths are marked as `job`'s. */
  recordsAfter(earlier: UndoRecord[], job: string): UndoRecord[] {
    const doubtful = new Set(this.records.filter(({ uncertain }) => uncertain).flatMap(pathsOf));
    const ofCommands = this.commands.changes().map(({ path, repo, before, after }) => ({
      ...{ path, repo, job, at: Date.now(), uncertain: doubtful.has(path) || undefined },
      ...{ before: stateOf(before), after: stateOf(after) },
    }));
    return [...recordsOf(this.edits.changes(), earlier), ...ofCommands];
  }

  async transaction(): Promise<
    { steps: FileStep[]; changes: DraftChange[] } & Required<Pick<CommitOptions, 'modes' | 'prune'>>
  > {
    const { steps, ...rest } = this.commands.transaction();
    return { steps: [...(await stepsOf(this.edits)), ...steps], changes: this.changes(), ...rest };
  }

  private refusal(conflicts: Map<string, Conflict>): DomainError {
    const shown = [...conflicts].slice(0, SHOWN_CONFLICTS).map(([path, { reason, ranges }]) => ({
      path,
      reason,
      lines: (this.project.secrets.hides(path) ? undefined : ranges)
        ?.slice(0, SHOWN_RANGES)
        .map((range) => `${range.start_line}-${range.end_line}`)
        .join(','),
    }));
    return new DomainError(
      'undo_conflict',
      `Undoing would lose later changes to ${clip([...conflicts.keys()].join(', '), 300)}, so nothing was undone.`,
      'on_conflict "skip" undoes the rest. Then edit these yourself or, if the user agrees, name them in paths with "overwrite".',
      { details: { conflicts: shown } },
    );
  }
}
