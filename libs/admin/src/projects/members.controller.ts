import type { Credential } from '@farhand/identity';
import { type Project, ProjectCatalogue, ProjectDirectory } from '@farhand/projects';
import { ROLES, type Role, requireRole } from '@farhand/tooling';
import { IsBoolean, IsIn, IsOptional } from 'class-validator';
import { ListOf, type Listed, PageQuery } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';
import { MemberView, Membership } from './membership.js';

class MemberRole {
  @IsIn(ROLES) role!: Role;
  @IsOptional() @IsBoolean() if_absent?: boolean;
}

const LIST = {
  route: 'GET projects/:project/members',
  summary: "A project's owner and members.",
  input: PageQuery,
  output: ListOf(MemberView),
} as const;
const SET = {
  route: 'PUT projects/:project/members/:username',
  summary: 'Add a member or, unless if_absent, change their role.',
  input: MemberRole,
} as const;
const REMOVE = {
  route: 'DELETE projects/:project/members/:username',
  summary: 'Remove a member. Safe to repeat.',
} as const;

type MemberCall<Input = undefined> = Call<Input, 'project' | 'username'>;

@Operations('admin')
export class MembersController {
  constructor(
    private readonly catalogue: ProjectCatalogue,
    private readonly membership: Membership,
  ) {}

  @Operation({ ...LIST, action: 'member.list' })
  async list({ input, params }: Call<PageQuery, 'project'>): Promise<Listed<MemberView>> {
    return this.membership.list(await this.catalogue.named(params.project), input);
  }

  @Operation({ ...SET, action: 'member.set' })
  async set({ input, params, subject }: MemberCall<MemberRole>): Promise<void> {
    await this.membership.set(
      await this.catalogue.named(params.project),
      params.username,
      input.role,
      subject,
      input.if_absent,
    );
  }

  @Operation({ ...REMOVE, action: 'member.remove' })
  async remove({ params, subject }: MemberCall): Promise<void> {
    await this.membership.set(await this.catalogue.named(params.project), params.username, undefined, subject);
  }
}

/** Any member sees who else is one. Maintainers decide. */
@Operations('account')
export class OwnMembersController {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly membership: Membership,
  ) {}

  @Operation({ ...LIST, action: 'account.member.list' })
  async list({ input, params, credential }: Call<PageQuery, 'project'>): Promise<Listed<MemberView>> {
    return this.membership.list(await this.projects.resolve(credential.principal, params.project), input);
  }

  @Operation({ ...SET, action: 'account.member.set' })
  async set({ input, params, credential, subject }: MemberCall<MemberRole>): Promise<void> {
    await this.membership.set(
      await this.maintained(credential, params.project),
      params.username,
      input.role,
      subject,
      input.if_absent,
    );
  }

  @Operation({ ...REMOVE, action: 'account.member.remove' })
  async remove({ params, credential, subject }: MemberCall): Promise<void> {
    await this.membership.set(await this.maintained(credential, params.project), params.username, undefined, subject);
  }

  private async maintained({ principal }: Credential, selector: string): Promise<Project> {
    const project = await this.projects.resolve(principal, selector);
    requireRole(project, 'maintainer');
    return project;
  }
}
