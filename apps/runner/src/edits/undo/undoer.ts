import { type InputOf, type Undone, redoEdits, undoEdits, undoJob } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import type { Project } from '../../projects/project.js';
import { Committer } from '../committer.js';
import { layOut } from '../transaction/layout.js';
import { outcomeOf } from './outcome.js';
import { Reversal } from './reversal.js';
import { type Scope, chosen, foldersOf, isIn, scopeOf } from './scope.js';
import { LOST } from './tally.js';
import type { UndoLog, UndoRecord } from './undo-log.js';
import { UndoStore } from './undo-store.js';

/** Marks what an undo or a redo did to the paths of several commands. */
const SEVERAL_JOBS = 'several';

type Request = InputOf<typeof undoEdits> & Partial<InputOf<typeof undoJob>>;

interface History {
  project: Project;
  /** The session or the command whose log it is. */
  owner: string;
  store: UndoStore;
  log: UndoLog;
  scope: Scope;
}

/** Takes back what a session's edits and commands did, or an undo of that, and keeps what anyone else did. */
@Injectable()
export class Undoer {
  /** Set by whoever follows commands. It enters in the log what the session's running ones have done so far. */
  catchUp?: (project: Project, sessionId: string) => Promise<void>;

  constructor(private readonly committer: Committer) {}

  @Handles(undoEdits)
  undo(request: InputOf<typeof undoEdits>, { project }: ProjectRequest): Promise<Undone> {
    return this.withHistory(project, request, (history) => this.goBack(history, request));
  }

  @Handles(redoEdits)
  redo(request: InputOf<typeof redoEdits>, { project }: ProjectRequest): Promise<Undone> {
    return this.withHistory(project, request, (history) => this.goForward(history, request));
  }

  @Handles(undoJob)
  ofJob(request: InputOf<typeof undoJob>, { project }: ProjectRequest): Promise<Undone> {
    return this.withHistory(project, request, (history) =>
      request.redo ? this.goForward(history, request) : this.goBack(history, request),
    );
  }

  private async withHistory(
    project: Project,
    { sessionId, jobId, paths }: Request,
    work: (history: History) => Promise<Undone>,
  ): Promise<Undone> {
    await this.catchUp?.(project, sessionId);
    return project.write(async () => {
      // A command that ran outside any session has a log of its own.
      const isLoose = jobId !== undefined && (await new UndoStore(project, jobId).exists());
      const owner = isLoose ? jobId : sessionId;
      const store = new UndoStore(project, owner);
      return work({ project, owner, store, log: await store.load(), scope: await scopeOf(project, paths) });
    });
  }

  private async goBack(history: History, { jobId, onConflict }: Request): Promise<Undone> {
    const { project, owner, store, log, scope } = history;
    const inScope = chosen(ofJob(log.records, jobId), scope);
    const isWithheld = ({ uncertain }: UndoRecord): boolean => uncertain === true && !scope && jobId === undefined;
    const wanted = new Set(inScope.filter((record) => !isWithheld(record)));
    const others = log.records.filter((record) => !wanted.has(record));
    const reversal = await new Reversal(project, [...wanted], others).plan(store, onConflict);
    const { undone } = reversal.tally;

    const records = log.records.filter((record) => !undone.has(record));
    const [emptied, inUse] = [foldersOf(undone), foldersOf(records)];
    // A file that the session made and deleted again has no record, but its folders are still there.
    const prune = log.madeFolders.filter(
      (folder) => jobId === undefined && (emptied.has(folder) || isIn(scope, folder)),
    );
    if (undone.size > 0 || prune.length > 0) {
      const settled = new Set(prune.filter((folder) => !inUse.has(folder)));
      const madeFolders = log.madeFolders.filter((folder) => !settled.has(folder));
      const undos = nonEmpty([...log.undos, reversal.recordsAfter([], jobId ?? SEVERAL_JOBS)]);
      const transaction = await reversal.transaction();
      await this.committer.commit(project, owner, {
        ...transaction,
        prune: [...transaction.prune, ...prune],
        log: { ...log, records, madeFolders, undos },
      });
    }
    for (const path of log.forgotten) if (isIn(scope, path)) reversal.tally.leave({ path }, LOST);
    return outcomeOf(reversal, scope, inScope.filter(isWithheld));
  }

  /** What comes back counts as the session's again, so it can be undone again. */
  private async goForward(history: History, { jobId, onConflict }: Request): Promise<Undone> {
    const { project, owner, store, log, scope } = history;
    const latest =
      log.undos.map((undo) => chosen(ofJob(undo, jobId), scope)).findLast(({ length }) => length > 0) ?? [];
    const reversal = await new Reversal(project, latest, log.records).plan(store, onConflict);
    const { undone } = reversal.tally;
    if (undone.size > 0) {
      const transaction = await reversal.transaction();
      const { foldersToMake } = await layOut(project, transaction.steps);
      const ofEdits = foldersOf(reversal.edits.changes());
      const next = {
        ...log,
        records: reversal.recordsAfter(log.records, latest.find(({ job }) => job)?.job ?? SEVERAL_JOBS),
        madeFolders: [...new Set([...log.madeFolders, ...foldersToMake.filter((folder) => ofEdits.has(folder))])],
        undos: nonEmpty(log.undos.map((undo) => undo.filter((record) => !undone.has(record)))),
      };
      await this.committer.commit(project, owner, { ...transaction, log: next });
    }
    return { ...outcomeOf(reversal, scope, []), uncertainUndone: [] };
  }
}

function ofJob(records: UndoRecord[], jobId: string | undefined): UndoRecord[] {
  return jobId === undefined ? records : records.filter(({ job }) => job === jobId);
}

function nonEmpty(undos: UndoRecord[][]): UndoRecord[][] {
  return undos.filter((records) => records.length > 0);
}
