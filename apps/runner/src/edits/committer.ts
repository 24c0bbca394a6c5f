import { Injectable } from '@nestjs/common';
import type { Project } from '../projects/project.js';
import type { DraftChange } from './draft.js';
import { type FileStep, FileTransactions } from './file-transactions.js';
import { layOut } from './transaction/layout.js';
import type { CommitOptions } from './transaction/steps.js';
import type { UndoLog } from './undo/undo-log.js';
import { UndoStore } from './undo/undo-store.js';

interface Commit extends Omit<CommitOptions, 'record'> {
  steps: FileStep[];
  /** What the steps do. */
  changes: DraftChange[];
  /** An undo or a redo gives the log as it is to be. An edit's changes are added to it. */
  log?: UndoLog;
}

/** Changes a project's files and a session's undo log in one transaction. */
@Injectable()
export class Committer {
  constructor(private readonly transactions: FileTransactions) {}

  /** Call it inside `project.write`. Outside a session there is no log. */
  async commit(
    project: Project,
    sessionId: string | undefined,
    { steps, changes, log, ...options }: Commit,
  ): Promise<void> {
    if (steps.length === 0 && !log) return;
    if (sessionId === undefined) return this.transactions.commit(project, steps, options);
    const makesPaths = !log && changes.some(({ to, before }) => to !== undefined || !before);
    const madeFolders = makesPaths ? (await layOut(project, steps)).foldersToMake : [];
    await new UndoStore(project, sessionId).enter(changes, log ? { log } : { madeFolders }, (record) =>
      this.transactions.commit(project, steps, { ...options, record }),
    );
  }
}
