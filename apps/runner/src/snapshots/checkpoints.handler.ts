import {
  type Checkpoint,
  DomainError,
  type InputOf,
  type OutputOf,
  createCheckpoint,
  deleteCheckpoint,
  listCheckpoints,
  readCheckpoint,
  restoreCheckpoint,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { FileTransactions, foldersAbove } from '../edits/file-transactions.js';
import { Git } from '../git/git.js';
import { headOf } from '../git/repository.js';
import type { Project } from '../projects/project.js';
import { planRestore } from './restore-plan.js';
import { SnapshotStore } from './snapshot-store.js';

const LISTED_FILES = 100;

@Injectable()
export class CheckpointsHandler {
  constructor(
    private readonly store: SnapshotStore,
    private readonly transactions: FileTransactions,
  ) {}

  @Handles(createCheckpoint)
  async create(notes: InputOf<typeof createCheckpoint>, { project }: ProjectRequest): Promise<Checkpoint> {
    return (await this.store.of(project).checkpoints.get(notes.id)) ?? this.save(project, notes);
  }

  @Handles(listCheckpoints)
  async list(
    { offset, limit }: InputOf<typeof listCheckpoints>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof listCheckpoints>> {
    const all = (await this.store.of(project).checkpoints.all()).sort((a, b) => b.createdAt - a.createdAt);
    return { checkpoints: all.slice(offset, offset + limit), total: all.length };
  }

  @Handles(readCheckpoint)
  async read(
    { id, withChanges }: InputOf<typeof readCheckpoint>,
    { project, signal }: ProjectRequest,
  ): Promise<OutputOf<typeof readCheckpoint>> {
    const checkpoint = await this.find(project, id);
    if (!withChanges) return { checkpoint };
    const current = await this.store.fingerprint(project);
    return {
      checkpoint,
      changesSince: await this.store.changes(project, checkpoint.tree, current, LISTED_FILES, signal),
    };
  }

  @Handles(restoreCheckpoint)
  restore(
    { id, saveAs }: InputOf<typeof restoreCheckpoint>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof restoreCheckpoint>> {
    return project.write(async () => {
      const { objects, checkpoints } = this.store.of(project);
      const target = await this.find(project, id);
      const notes = { id: saveAs, kind: 'rollback_candidate', title: `Before restoring ${id}` } as const;
      const saved = await this.save(project, notes, { evenIfFull: true });
      let changed = false;
      try {
        const { steps, skipped } = await planRestore(project, objects, saved.tree, target.tree);
        // The steps guard each file as it is now, so this proves that all they replace was saved.
        if ((await this.store.fingerprint(project)) !== saved.tree) {
          throw new DomainError('snapshot_changed', 'Something else is writing to the project.', 'Retry when it ends.');
        }
        const deleted = steps.filter(({ kind }) => kind === 'delete');
        changed = steps.length > 0;
        const prune = deleted.flatMap(({ path }) => foldersAbove(path));
        if (changed) await this.transactions.commit(project, steps, { prune });
        return {
          written: steps.length - deleted.length,
          deleted: deleted.length,
          skipped: skipped.slice(0, LISTED_FILES),
          totalSkipped: skipped.length,
          headMoved: saved.head !== target.head,
        };
      } catch (error) {
        if (error instanceof DomainError && error.stateChanged === false) changed = false;
        throw error;
      } finally {
        if (!changed) await checkpoints.delete(saveAs);
      }
    });
  }

  @Handles(deleteCheckpoint)
  async delete({ id }: InputOf<typeof deleteCheckpoint>, { project }: ProjectRequest): Promise<Record<string, never>> {
    await this.find(project, id);
    await this.store.of(project).checkpoints.delete(id);
    return {};
  }

  private async save(project: Project, notes: InputOf<typeof createCheckpoint>, options = {}): Promise<Checkpoint> {
    const snapshots = this.store.of(project);
    const head = await headOf(new Git(project.root));
    return snapshots.keep(async ({ tree }) => {
      const checkpoint = { ...notes, tree, head, createdAt: Date.now() };
      await snapshots.checkpoints.put(notes.id, { version: 1, ...checkpoint });
      return checkpoint;
    }, options);
  }

  private async find(project: Project, id: string): Promise<Checkpoint> {
    const checkpoint = await this.store.of(project).checkpoints.get(id);
    if (checkpoint) return checkpoint;
    throw new DomainError(
      'unknown_checkpoint',
      `The project has no checkpoint ${id}.`,
      'Call list_workspace_checkpoints.',
    );
  }
}
