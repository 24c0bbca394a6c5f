import { Database, Lookups, type Page, type Paging, type Reader, Turns, pageOf } from '@farhand/database';
import { DomainError, clip, listProjects, unregisterProject } from '@farhand/protocol';
import { Runner, RunnerDirectory, RunnerHub } from '@farhand/runners';
import { ActivityFeed } from '@farhand/tooling';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Semaphore } from 'async-mutex';
import { Not } from 'typeorm';
import { type Served, changesTo, isEmpty } from './catalogue-changes.js';
import { overlap } from './folders.js';
import { Member } from './member.entity.js';
import { Project, type ProjectStatus } from './project.entity.js';

/** Every project, whoever may use it. A runner's own list is the truth; this is its copy, and what admins say of it. */
@Injectable()
export class ProjectCatalogue implements OnModuleInit {
  /** A new fleet must not fill the database's queue ahead of people's calls. */
  private readonly copying = new Semaphore(3);
  /** What is stored says nothing while a runner's earlier list waits to be written over it. */
  private readonly comparing = new Turns();

  constructor(
    @InjectRepository(Project) private readonly projects: Reader<Project>,
    private readonly database: Database,
    private readonly lookups: Lookups,
    private readonly runners: RunnerDirectory,
    private readonly hub: RunnerHub,
    private readonly activity: ActivityFeed,
  ) {}

  onModuleInit(): void {
    this.hub.onConnect(async (runnerKey, warn) => {
      const gone = await this.refresh(runnerKey);
      if (gone.length > 0) warn(describeGone(gone));
    });
  }

  list(filter: { ownerId?: string; status?: ProjectStatus }, paging: Paging): Promise<Page<Project>> {
    const status = filter.status ?? Not('removed' as const);
    return pageOf(this.projects, { where: { ...filter, status, retired: false }, by: ['id', 'key'] }, paging);
  }

  /** By id, or by key where two owners use the same id. */
  async named(selector: string): Promise<Project> {
    const [only, ...others] = await this.projects.findBy([
      { id: selector, retired: false },
      { key: selector, retired: false },
    ]);
    if (!only) {
      const cause = `There is no project ${JSON.stringify(clip(selector, 160))}.`;
      throw new DomainError('not_found', cause, 'The list of projects shows their ids, such as agent:laptop:shop.');
    }
    if (others.length === 0) return only;
    throw new DomainError('ambiguous_project', `Several owners have a ${selector}.`, 'Use its key from the list.', {
      details: { candidates: [only, ...others].slice(0, 10).map(({ key }) => key) },
    });
  }

  /** Also of one that is no longer served. */
  async rootOf(key: string): Promise<string | undefined> {
    return (await this.projects.findOneBy({ key }))?.root;
  }

  /** Every id under which some of a project's files are served, or once were. */
  async idsOverlapping({ runnerKey, root }: Project): Promise<string[]> {
    const onRunner = await this.projects.findBy({ runnerKey });
    return onRunner.filter((other) => overlap(other.root, root)).map(({ id }) => id);
  }

  /** A project that its runner has just reported making or finding. */
  async adopt(runnerKey: string, localId: string): Promise<Project> {
    await this.refresh(runnerKey);
    const project = await this.projects.findOneBy({ runnerKey, localId, retired: false });
    if (project) return project;
    throw new DomainError('unknown_project', `The runner no longer serves ${localId}.`, 'Call list_projects.');
  }

  /** Its worktrees follow it. */
  async setStatus({ key, ownerId, runnerKey }: Project, status: ProjectStatus): Promise<void> {
    const members = await this.database.transaction([`projects ${runnerKey}`], async (manager) => {
      const members = await manager.findBy(Member, { projectKey: key });
      for (const which of [{ key }, { sourceKey: key }]) await manager.update(Project, which, { status });
      if (status === 'removed') await manager.delete(Member, { projectKey: key });
      return members;
    });
    this.activity.touch(ownerId, ...members.map(({ userId }) => userId));
  }

  /**
   * Ends all access, and asks the runner to forget the project. One that is offline cannot, and none forgets a project
   * that its owner configured: the row then stays `removed`. No file is deleted.
   */
  async remove(project: Project): Promise<void> {
    const { key, localId, root, runnerKey } = project;
    await this.setStatus(project, 'removed');
    try {
      await this.hub.callRunner(runnerKey, unregisterProject, { id: localId, root });
      await this.refresh(runnerKey);
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
    }
    // Once it is forgotten, its owner may register it afresh.
    await this.database.inTurn([`projects ${runnerKey}`], (manager) =>
      manager.update(Project, { key, retired: true }, { status: 'active' }),
    );
  }

  async retireAllOf(runnerKey: string): Promise<void> {
    await this.database.inTurn([`projects ${runnerKey}`], (manager) =>
      manager.update(Project, { runnerKey }, { retired: true }),
    );
  }

  /** Copies the runner's list, and returns the projects that it has dropped. */
  async refresh(runnerKey: string): Promise<Project[]> {
    const runner = await this.runners.byKey(runnerKey);
    if (!runner) return [];
    const served = await this.hub.callRunner(runnerKey, listProjects, {});
    const gone = await this.comparing.take([runnerKey], async () => {
      const isCopied = isEmpty(changesTo(await this.lookups.all(Project, { runnerKey }), served, runner));
      return isCopied ? [] : this.copying.runExclusive(() => this.copy(served, runner));
    });
    this.activity.touch(runnerKey, runner.ownerId);
    return gone;
  }

  private copy(served: Served[], runner: Runner): Promise<Project[]> {
    return this.database.transaction([`projects ${runner.key}`], async (manager) => {
      const known = await manager.findBy(Project, { runnerKey: runner.key });
      const { added, changed, dropped } = changesTo(known, served, runner);
      for (const project of added) await manager.insert(Project, project);
      for (const { key, ...facts } of changed) await manager.update(Project, { key }, facts);
      for (const { key } of dropped) await manager.update(Project, { key }, { retired: true });
      return dropped;
    });
  }
}

function describeGone(gone: Project[]): string {
  const named = clip(gone.map(({ id, root }) => `${id} (${root})`).join(', '), 500);
  return `A runner of this name served ${named}, which this one does not, so nobody can reach that now. Nothing is deleted. To serve both, give each runner its own client id.`;
}
