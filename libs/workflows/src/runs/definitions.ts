import { Database, type Reader } from '@farhand/database';
import { DomainError, LruCache, readDefinitionFolder } from '@farhand/protocol';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { EntityManager } from 'typeorm';
import { Layout } from '../definitions/layout.js';
import type { Library } from '../definitions/library.js';
import type { Files } from '../definitions/model.js';
import { PinnedSource } from './pinned-source.entity.js';
import { type Place, WorkflowOptions } from './run-host.js';
import type { WorkflowRun } from './run.entity.js';

const NO_FILES: Layer = { stamp: '', files: new Map() };

interface Layer {
  stamp: string;
  files: Files;
}

export interface Joined {
  ids: string[];
  /** A workflow of the server's sees none of the project's files, so nothing that it borrows can be replaced. */
  libraryOf: (workflowId: string) => Library;
}

/** The definitions that a caller sees, with the way for a run to keep to them. */
export interface Offered extends Joined {
  /** Of the project's part. */
  digest: string | null;
  /** Stores that part. Do so in the write that makes a run refer to it, or retention may find it unused. */
  pin: (manager: EntityManager) => Promise<void>;
}

/** Joins the shipped, the project's and the server's definitions. Folders are looked at on every use, and parsed on change. */
@Injectable()
export class Definitions implements OnModuleInit {
  private readonly folders = new Map<string, Layer>();
  private readonly libraries = new LruCache<Joined>(8);

  constructor(
    @InjectRepository(PinnedSource) private readonly sources: Reader<PinnedSource>,
    private readonly database: Database,
    private readonly options: WorkflowOptions,
  ) {}

  onModuleInit(): void {
    const { root } = this.options;
    if (root !== undefined && !statSync(root, { throwIfNoEntry: false })?.isDirectory())
      throw new DomainError('not_directory', `The folder of workflows, ${root}, is not there.`, 'Check the path.');
  }

  async offeredAt(place: Place): Promise<Offered> {
    const own: Files = (await place.definitions?.()) ?? new Map();
    const files = [...own];
    const digest = files.length > 0 ? createHash('sha256').update(JSON.stringify(files)).digest('base64url') : null;
    const pin = async (manager: EntityManager): Promise<void> => {
      if (!digest) return;
      // Retention must not delete them between this look and the run's commit.
      await this.database.lock(manager, [`definitions ${digest}`]);
      if (!(await manager.existsBy(PinnedSource, { digest })))
        await manager.upsert(PinnedSource, { digest, files }, ['digest']);
    };
    return { ...(await this.join(digest, () => Promise.resolve(own))), digest, pin };
  }

  async pinnedFor({ sourceDigest: digest }: WorkflowRun): Promise<Offered> {
    const files = async (): Promise<Files> => new Map(digest ? (await this.sources.findOneBy({ digest }))?.files : []);
    return { ...(await this.join(digest, files)), digest, pin: () => Promise.resolve() };
  }

  async libraryOfRun(run: WorkflowRun): Promise<Library> {
    return (await this.pinnedFor(run)).libraryOf(run.workflowId);
  }

  private async join(digest: string | null, projectFiles: () => Promise<Files>): Promise<Joined> {
    const [shipped, served] = await Promise.all([this.read(this.options.shippedRoot), this.read(this.options.root)]);
    const key = [shipped.stamp, digest, served.stamp].join();
    const known = this.libraries.get(key);
    if (known) return known;

    const { Library } = await import('../definitions/library.js');
    // The server's layer is last, so that no project can rewrite the team's process.
    const library = new Library(shipped.files, await projectFiles(), served.files);
    const ofServer = new Layout(served.files);
    const withoutProject = digest === null ? undefined : await this.join(null, () => Promise.resolve(NO_FILES.files));
    return this.libraries.set(key, {
      ids: library.ids,
      libraryOf: (id) => (withoutProject && ofServer.has(id) ? withoutProject.libraryOf(id) : library),
    });
  }

  private async read(root: string | undefined): Promise<Layer> {
    if (root === undefined) return NO_FILES;
    const known = this.folders.get(root) ?? NO_FILES;
    const { stamp, files } = await readDefinitionFolder((path) => join(root, path), known.stamp);
    const layer = files ? { stamp, files: new Map(files) } : known;
    this.folders.set(root, layer);
    return layer;
  }
}
