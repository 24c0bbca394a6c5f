import { DomainError, errorMessage, newId } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { unlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { fileError, ifMissing } from '../files/file-errors.js';
import { mkdir, readdir, rename } from '../files/quick-fs.js';
import { inBatches } from '../pacing/batches.js';
import type { Project } from '../projects/project.js';
import { apply } from './transaction/apply.js';
import { statEntry } from './transaction/disk.js';
import { makeFolders, prune, setModes } from './transaction/folders.js';
import { type Journal, WorkFolder } from './transaction/journal.js';
import { prepare } from './transaction/prepare.js';
import { complete } from './transaction/replacement.js';
import { rollBack } from './transaction/roll-back.js';
import { type CommitOptions, type FileStep, pathsOfStep } from './transaction/steps.js';

export { type FileStep, foldersAbove } from './transaction/steps.js';

const TIDY_MS = 500;

/** Changes a set of files whole or not at all, even if a write fails or the runner is killed part-way. */
@Injectable()
export class FileTransactions implements OnModuleInit, OnModuleDestroy {
  /** Set by whoever must tell these writes from a command's. It calls `commit` once. The paths are absolute. */
  around?: (paths: string[], commit: () => Promise<void>) => Promise<void>;
  private readonly log = new Logger(FileTransactions.name);
  private readonly running = new Set<Promise<unknown>>();
  /** Work folders that no transaction is using. */
  private readonly idle: string[] = [];
  /** Backups that are no longer needed. */
  private readonly spent: string[] = [];
  private readonly home: string;

  constructor(private readonly config: RunnerConfig) {
    this.home = join(config.dataDir, 'transactions');
  }

  async onModuleInit(): Promise<void> {
    for (const name of (await readdir(this.home).catch(ifMissing)) ?? []) {
      const folder = new WorkFolder(join(this.home, name));
      try {
        const journal = await folder.unfinished();
        if (!journal) await folder.discard();
        // A project on a disk that is not mounted yet is settled at a later start.
        else if (await statEntry(journal.root)) await this.recover(journal, new WorkFolder(folder.path, journal.id));
      } catch (error) {
        this.log.error(`Could not settle the interrupted edit in ${folder.path}: ${errorMessage(error)}`);
      }
    }
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.allSettled(this.running);
  }

  /** Call it inside `project.write`. */
  async commit(project: Project, steps: readonly FileStep[], options: CommitOptions = {}): Promise<void> {
    const { prune = [], modes = new Map<string, number>() } = options;
    const paths = [...steps.flatMap(pathsOfStep), ...prune, ...modes.keys()].map((path) => resolve(project.root, path));
    const commit = async (): Promise<void> => {
      // A folder may have to be writable again before its files can come back.
      const earlier = await setModes(project.root, modes);
      await this.run(project, steps, options).catch(async (error: unknown) => {
        await setModes(project.root, earlier);
        throw error;
      });
    };
    const done = this.around ? this.around(paths, commit) : commit();
    this.running.add(done);
    try {
      await done;
    } catch (error) {
      throw fileError(error, "the edit's journal");
    } finally {
      this.running.delete(done);
    }
  }

  private async run(project: Project, steps: readonly FileStep[], options: CommitOptions): Promise<void> {
    const work = new WorkFolder(this.idle.pop() ?? join(this.home, newId('w')), newId('t'));
    let journal: Journal;
    try {
      if (!(await work.exists())) await work.make();
      journal = await prepare(project, steps, options.record, work);
      await work.begin(journal);
    } catch (error) {
      await work.discard().catch(ifMissing);
      throw error;
    }
    try {
      await apply(journal, work, options.record);
      await work.end({ durably: !journal.redo });
    } catch (error) {
      await this.takeBack(journal, work).catch((failure: unknown) => {
        this.log.error(`Could not take back the edit in ${work.path}: ${errorMessage(failure)}`);
        throw new DomainError(
          'outcome_unknown',
          'A write failed, and so did taking back the earlier ones.',
          "Ask the user to check the runner's disk and restart it, which completes the rollback.",
          { stateChanged: null },
        );
      });
      throw error;
    }
    // The commit stands whatever becomes of the tidying.
    const folders = makeFolders(project.root, options.modes ?? new Map<string, number>());
    await Promise.allSettled([
      this.release(journal, work),
      folders.finally(() => prune(project.root, options.prune ?? [])),
    ]);
  }

  private async release({ changes, redo }: Journal, work: WorkFolder): Promise<void> {
    // Freeing a file's blocks can take as long as a flush. A replacement's backup is its only name, so it can wait.
    if (redo) for (const { slot } of changes) this.removeLater(work.backup(slot));
    else await work.clear();
    this.idle.push(work.path);
  }

  /** What this leaves goes at the next start. */
  private removeLater(path: string): void {
    if (this.spent.push(path) > 1) return;
    const remove = (): Promise<unknown> =>
      inBatches(this.spent.splice(0), (path) => unlink(path).catch(() => undefined));
    setTimeout(() => void remove(), TIDY_MS).unref();
  }

  private async recover(journal: Journal, work: WorkFolder): Promise<void> {
    const overwritten = await complete(journal, work);
    if (!overwritten) {
      this.log.warn(`Taking back an interrupted edit in ${journal.root}.`);
      return this.takeBack(journal, work);
    }
    for (const { path, slot } of overwritten) {
      const rescued = await this.rescue(work, slot);
      this.log.warn(`Someone else changed ${path} as an edit replaced it. Their content is in ${rescued}.`);
    }
    await work.end();
    await work.discard();
  }

  private async takeBack(journal: Journal, work: WorkFolder): Promise<void> {
    for (const { path, slot } of await rollBack(journal, work)) {
      const rescued = await this.rescue(work, slot);
      this.log.warn(`Left ${path} as someone else changed it. Its content from before the edit is in ${rescued}.`);
    }
    await work.end().catch(ifMissing);
    await work.discard();
  }

  private async rescue(work: WorkFolder, slot: number): Promise<string> {
    const rescued = join(this.config.dataDir, 'rescued', `${work.name}-${slot}`);
    await mkdir(join(this.config.dataDir, 'rescued'), { recursive: true, mode: 0o700 });
    await rename(work.backup(slot), rescued).catch(ifMissing);
    return rescued;
  }
}
