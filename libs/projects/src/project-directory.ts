import { Database, type Reader } from '@farhand/database';
import { DomainError, clip, listProjects, newId, qualifiedProjectId } from '@farhand/protocol';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { type Principal, type ProjectAccess, type ProjectHandle, ShortRefs } from '@farhand/tooling';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Project } from './project.entity.js';

const REF_KIND = 'p';

/** The projects that runners serve, and who may use them. A runner's own list is the truth; this is its copy. */
@Injectable()
export class ProjectDirectory implements ProjectAccess, OnModuleInit {
  constructor(
    @InjectRepository(Project) private readonly projects: Reader<Project>,
    private readonly database: Database,
    private readonly runners: RunnerDirectory,
    private readonly hub: RunnerHub,
    private readonly refs: ShortRefs,
  ) {}

  onModuleInit(): void {
    this.hub.onConnect((runnerKey) => this.refresh(runnerKey));
  }

  visibleTo({ ownerId }: Principal): Promise<Project[]> {
    return this.projects.find({ where: { ownerId, retired: false }, order: { id: 'ASC' } });
  }

  refOf({ ownerId }: Principal, { key }: ProjectHandle): Promise<string> {
    return this.refs.refFor(ownerId, REF_KIND, key);
  }

  async resolve(principal: Principal, selector: string): Promise<Project> {
    const { ownerId } = principal;
    if (selector.startsWith('~')) {
      const key = await this.refs.resolve(ownerId, REF_KIND, selector);
      if (key === undefined) throw unknownProject(selector);
      return this.byKey(principal, key);
    }
    const localId = selector.slice(selector.lastIndexOf(':') + 1);
    const named = await this.projects.findBy({ ownerId, localId, retired: false });
    const [only, ...others] = named.filter(({ id }) => selector === localId || selector === id);
    if (!only) throw unknownProject(selector);
    if (others.length > 0) {
      throw new DomainError(
        'ambiguous_project',
        `Several runners serve a project ${localId}.`,
        'Use one of the full ids.',
        {
          details: { candidates: [only, ...others].slice(0, 10).map(({ id }) => id) },
        },
      );
    }
    return only;
  }

  async byKey({ ownerId }: Principal, key: string): Promise<Project> {
    const project = await this.projects.findOneBy({ key, ownerId });
    if (!project) throw new DomainError('unknown_project', 'You have no such project.', 'list_projects names yours.');
    if (project.retired) {
      throw new DomainError(
        'unknown_project',
        `${project.id} was unregistered, or now names another folder.`,
        'Choose again from list_projects.',
      );
    }
    return project;
  }

  /** A project that its runner has just reported making or finding. */
  async adopt(runnerKey: string, localId: string): Promise<Project> {
    await this.refresh(runnerKey);
    const project = await this.projects.findOneBy({ runnerKey, localId, retired: false });
    if (!project) throw unknownProject(localId);
    return project;
  }

  /** Copies the runner's list. */
  async refresh(runnerKey: string): Promise<void> {
    const runner = await this.runners.byKey(runnerKey);
    if (!runner) return;
    const served = await this.hub.callRunner(runnerKey, listProjects, {});
    await this.database.transaction(async (manager) => {
      const stored = new Map(
        (await manager.findBy(Project, { runnerKey })).map((row) => [`${row.localId} ${row.root}`, row]),
      );
      for (const { id: localId, root, name, description = null, allowPatch, worktree = null } of served) {
        const key = stored.get(`${localId} ${root}`)?.key ?? newId('');
        stored.delete(`${localId} ${root}`);
        const id = qualifiedProjectId(runner.clientId, localId);
        const row = {
          key,
          id,
          ownerId: runner.ownerId,
          runnerKey,
          localId,
          root,
          name,
          description,
          allowPatch,
          worktree,
          retired: false,
        };
        await manager.upsert(Project, row, ['key']);
      }
      for (const { key, retired } of stored.values())
        if (!retired) await manager.update(Project, { key }, { retired: true });
    });
  }
}

function unknownProject(selector: string): DomainError {
  return new DomainError(
    'unknown_project',
    `You have no project ${JSON.stringify(clip(selector, 160))}.`,
    'list_projects names yours.',
  );
}
