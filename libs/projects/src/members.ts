import { Database, Lookups, type Page, type Paging, type Reader, pageOf } from '@farhand/database';
import { DomainError } from '@farhand/protocol';
import { ActivityFeed, type Owner, type Role } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Member } from './member.entity.js';
import type { Project } from './project.entity.js';

@Injectable()
export class Members {
  constructor(
    @InjectRepository(Member) private readonly members: Reader<Member>,
    private readonly database: Database,
    private readonly lookups: Lookups,
    private readonly activity: ActivityFeed,
  ) {}

  async roleOf({ ownerId }: Owner, project: Project): Promise<Role | undefined> {
    if (project.ownerId === ownerId) return 'maintainer';
    return (await this.lookups.one(Member, { projectKey: project.governingKey, userId: ownerId }))?.role;
  }

  /** By project key. */
  async rolesOf({ ownerId }: Owner): Promise<Map<string, Role>> {
    const memberships = await this.lookups.all(Member, { userId: ownerId });
    return new Map(memberships.map(({ projectKey, role }) => [projectKey, role]));
  }

  list({ governingKey }: Project, paging: Paging): Promise<Page<Member>> {
    return pageOf(this.members, { where: { projectKey: governingKey }, by: ['userId'] }, paging);
  }

  /** Without a role, the user is removed. Returns the role from before, which `ifAbsent` leaves in place. */
  async set(
    project: Project,
    userId: string,
    role: Role | undefined,
    { ifAbsent = false } = {},
  ): Promise<Role | undefined> {
    if (project.sourceKey !== null) {
      const cause = `${project.id} is a worktree, and has the members of its source.`;
      throw new DomainError('invalid_arguments', cause, `Change those of ${project.worktree?.source ?? 'that'}.`);
    }
    if (project.ownerId === userId)
      throw new DomainError(
        'invalid_arguments',
        "A runner's owner always maintains its projects.",
        'Name someone else.',
      );
    const member = { projectKey: project.key, userId };
    const held = await this.database.inTurn([`projects ${project.runnerKey}`], async (manager) => {
      const earlier = await manager.findOneBy(Member, member);
      if (!role) await manager.delete(Member, member);
      else if (!earlier || !ifAbsent) await manager.upsert(Member, { ...member, role }, ['projectKey', 'userId']);
      return earlier?.role;
    });
    this.activity.touch(project.key, userId);
    return held;
  }
}
