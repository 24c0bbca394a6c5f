import type { Paging } from '@farhand/database';
import { Users } from '@farhand/identity';
import { Members, type Project } from '@farhand/projects';
import { DomainError } from '@farhand/protocol';
import { ROLES, type Role } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { type Listed, listed } from '../operations/listing.js';
import type { Subject } from '../operations/operation-spec.js';

export const MemberView = z.object({ username: z.string(), role: z.enum(ROLES), is_owner: z.boolean() });
export type MemberView = z.infer<typeof MemberView>;

/** A project's members by name, for admins and for its maintainers. */
@Injectable()
export class Membership {
  constructor(
    private readonly members: Members,
    private readonly users: Users,
  ) {}

  /** The owner heads the first page. */
  async list(project: Project, paging: Paging): Promise<Listed<MemberView>> {
    const page = await this.members.list(project, paging);
    const owner = { projectKey: project.key, userId: project.ownerId, role: 'maintainer' } as const;
    if (paging.cursor === undefined) page.rows.unshift(owner);
    const nameOf = await this.users.namesOf(page.rows.map(({ userId }) => userId));
    return listed(page, ({ userId, role }) => ({ username: nameOf(userId), role, is_owner: userId === owner.userId }));
  }

  /** Without a role, the user is removed. */
  async set(
    project: Project,
    username: string,
    role: Role | undefined,
    subject: Subject,
    ifAbsent = false,
  ): Promise<void> {
    const user = await this.users.named(username);
    Object.assign(subject, { project: project.id, target: user.username, detail: role });
    const held = await this.members.set(project, user.id, role, { ifAbsent });
    if (held && ifAbsent)
      throw new DomainError(
        'already_exists',
        `${user.username} is already a ${held}.`,
        'Change the role in the list of members.',
      );
  }
}
