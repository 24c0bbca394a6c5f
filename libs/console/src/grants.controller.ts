import { type Call, Operation, Operations } from '@farhand/admin';
import { describeAccess } from '@farhand/approvals';
import { ProjectDirectory } from '@farhand/projects';
import { DomainError, type Grant, forPerson, listGrants, withdrawGrant } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { ActivityFeed, requireRole } from '@farhand/tooling';
import type { GrantList, GrantRow } from '@farhand/view-models';
import { view } from './view.js';

const PATIENCE_MS = 15_000;
const OFFLINE = 'The runner keeps the grants, and it is offline.';

/** What a runner's owner has opened for a project. Only the runner holds that, so the page cannot show an old list. */
@Operations('person')
export class GrantsController {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly hub: RunnerHub,
    private readonly activity: ActivityFeed,
  ) {}

  @Operation({
    action: 'console.grants',
    route: 'GET projects/:project/grants',
    summary: 'Newest first.',
    output: view<GrantList>(),
  })
  async list({ params, credential }: Call<undefined, 'project'>): Promise<GrantList> {
    const project = await this.projects.byKey(credential.principal, params.project);
    if (!this.hub.isOnline(project.runnerKey))
      return { grants: [], unavailable: `${OFFLINE} They still hold, and can be seen and withdrawn when it is back.` };
    try {
      const grants = await this.hub.call(project, listGrants, {}, AbortSignal.timeout(PATIENCE_MS));
      return { grants: grants.map(rowOf).reverse() };
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return { grants: [], unavailable: `The grants cannot be listed. ${forPerson(error).explanation}` };
    }
  }

  @Operation({
    action: 'access.withdraw',
    route: 'DELETE projects/:project/grants/:id',
    summary: "For its maintainers, of whom the runner's owner is one.",
  })
  async withdraw({ params, credential, subject }: Call<undefined, 'project' | 'id'>): Promise<void> {
    const project = await this.projects.byKey(credential.principal, params.project);
    subject.project = project.id;
    requireRole(project, 'maintainer');
    if (!this.hub.isOnline(project.runnerKey))
      throw new DomainError('agent_offline', OFFLINE, 'Withdraw this one when it is back.');
    const grant = await this.hub.call(project, withdrawGrant, { id: params.id }, AbortSignal.timeout(PATIENCE_MS));
    if (!grant) throw new DomainError('not_found', 'That grant is already used up or withdrawn.', 'Reload the page.');
    subject.detail = describeAccess(grant.access);
    this.activity.touch(project.runnerKey);
  }
}

function rowOf({ id, access, grantedBy, grantedAt, command, once }: Grant): GrantRow {
  return {
    ...{ id, access },
    granted_by: grantedBy,
    granted_at: grantedAt,
    command: command?.label,
    expires_at: once?.expiresAt,
  };
}
