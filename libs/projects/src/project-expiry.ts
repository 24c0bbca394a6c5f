import { Database, type Reader } from '@farhand/database';
import { errorMessage, projectsChanged } from '@farhand/protocol';
import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { RunnerHub } from '@farhand/runners';
import { RefExpiry } from '@farhand/tooling';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, IsNull, Not } from 'typeorm';
import { ProjectCatalogue } from './project-catalogue.js';
import { PROJECT_REF } from './project-directory.js';
import { Project } from './project.entity.js';

const BATCH = 100;

/**
 * A removed worktree's row goes with the last row that names it. Any other project's stays, since its members, its
 * policy and an admin's ban must hold if the folder is served again.
 */
@Injectable()
@Expires()
export class ProjectExpiry implements ExpiryHook, OnModuleInit {
  private readonly logger = new Logger(ProjectExpiry.name);

  constructor(
    @InjectRepository(Project) private readonly projects: Reader<Project>,
    private readonly database: Database,
    private readonly catalogue: ProjectCatalogue,
    private readonly hub: RunnerHub,
    private readonly refs: RefExpiry,
  ) {}

  onModuleInit(): void {
    this.hub.events(projectsChanged).subscribe(({ runnerKey }) => {
      this.catalogue
        .refresh(runnerKey)
        .catch((error: unknown) => this.logger.warn(`Could not list a runner's projects: ${errorMessage(error)}`));
    });
  }

  async afterExpiry(sweep: Sweep): Promise<void> {
    const where = { retired: true, sourceKey: Not(IsNull()), status: 'active' as const };
    const keys = (await this.projects.find({ select: { key: true }, where })).map(({ key }) => key);
    while (keys.length > 0 && !sweep.isCutShort) {
      const batch = keys.splice(0, BATCH);
      const used = new Set(await sweep.projectsInUse(batch));
      const unused = batch.filter((key) => !used.has(key));
      if (unused.length > 0)
        await this.database.write((manager) => manager.delete(Project, { ...where, key: In(unused) }));
    }
    await this.refs.prune(sweep, PROJECT_REF, async (ids) =>
      (await this.projects.find({ select: { key: true }, where: { key: In(ids) } })).map(({ key }) => key),
    );
  }
}
