import { Lookups, type Reader } from '@farhand/database';
import { DomainError, clip } from '@farhand/protocol';
import { type Owner, type ProjectAccess, type ProjectHandle, type Role, ShortRefs } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In } from 'typeorm';
import { holds } from './folders.js';
import { Members } from './members.js';
import { Project } from './project.entity.js';

export const PROJECT_REF = 'p';

export type UsableProject = Project & ProjectHandle;

/** The projects as one caller sees them. To a non-member, a project does not exist. */
@Injectable()
export class ProjectDirectory implements ProjectAccess {
  constructor(
    @InjectRepository(Project) private readonly projects: Reader<Project>,
    private readonly lookups: Lookups,
    private readonly members: Members,
    private readonly refs: ShortRefs,
  ) {}

  async visibleTo(caller: Owner): Promise<UsableProject[]> {
    return (await this.joinedBy(caller)).filter(({ status }) => status === 'active');
  }

  /** Those that a folder lies in. Rejects if an admin has closed one. */
  async holding(caller: Owner, runnerKey: string, folder: string): Promise<UsableProject[]> {
    const joined = await this.joinedBy(caller);
    return joined.filter((project) => project.runnerKey === runnerKey && holds(project.root, folder)).map(inService);
  }

  refOf({ ownerId }: Owner, { key }: Pick<ProjectHandle, 'key'>): Promise<string> {
    return this.refs.refFor(ownerId, PROJECT_REF, key);
  }

  async resolve(caller: Owner, selector: string): Promise<UsableProject> {
    if (selector.startsWith('~')) {
      const key = await this.refs.resolve(caller.ownerId, PROJECT_REF, selector);
      if (key === undefined) throw unknownProject(selector);
      return this.byKey(caller, key);
    }
    const localId = selector.slice(selector.lastIndexOf(':') + 1);
    const named = (await this.joinedBy(caller, { localId })).filter(
      ({ id }) => selector === localId || selector === id,
    );
    const active = named.filter(({ status }) => status === 'active');
    if (active.length > 1) throw await this.ambiguity(caller, active);
    const project = active[0] ?? named[0];
    if (!project) throw unknownProject(selector);
    return inService(project);
  }

  async byKey(caller: Owner, key: string): Promise<UsableProject> {
    const project = await this.lookups.one(Project, { key });
    const role = project && (await this.members.roleOf(caller, project));
    if (!project || !role)
      throw new DomainError('unknown_project', 'You have no such project.', 'list_projects names yours.');
    return inService(Object.assign(project, { role }));
  }

  async roleIn(caller: Owner, key: string): Promise<Role | undefined> {
    const project = await this.lookups.one(Project, { key });
    return project ? this.members.roleOf(caller, project) : undefined;
  }

  private async joinedBy(caller: Owner, filter: { localId?: string } = {}): Promise<UsableProject[]> {
    const roles = await this.members.rolesOf(caller);
    const keys = In([...roles.keys()]);
    const ways = [{ ownerId: caller.ownerId }, ...(roles.size > 0 ? [{ key: keys }, { sourceKey: keys }] : [])];
    const where = ways.map((way) => ({ ...way, ...filter, retired: false }));
    return (await this.projects.find({ where, order: { id: 'ASC' } })).flatMap((project) => {
      const role = project.ownerId === caller.ownerId ? 'maintainer' : roles.get(project.governingKey);
      return role ? [Object.assign(project, { role })] : [];
    });
  }

  private async ambiguity(caller: Owner, named: UsableProject[]): Promise<DomainError> {
    const shown = named.slice(0, 10);
    const ids = shown.map(({ id }) => id);
    // Two owners may each have a runner and a project of the same names.
    const idsDiffer = new Set(ids).size === ids.length;
    const candidates = idsDiffer ? ids : await Promise.all(shown.map((project) => this.refOf(caller, project)));
    const next = idsDiffer ? 'Use one of the full ids.' : 'Use one of the refs; list_projects shows whose each is.';
    return new DomainError('ambiguous_project', 'Several runners serve a project of that name.', next, {
      details: { candidates },
    });
  }
}

function inService(project: UsableProject): UsableProject {
  const { id, retired, status } = project;
  if (retired) {
    const cause = `${id} was unregistered, or a runner of the same name now serves another folder.`;
    throw new DomainError('unknown_project', cause, 'Choose again from list_projects.');
  }
  if (status !== 'active')
    throw new DomainError('permission_denied', `An admin has ${status} ${id}.`, 'Only an admin can open it again.');
  return project;
}

function unknownProject(selector: string): DomainError {
  const cause = `You have no project ${JSON.stringify(clip(selector, 160))}.`;
  return new DomainError('unknown_project', cause, 'list_projects names yours.');
}
