import { type Call, IsLine, MayBeLeftOut, Operation, Operations } from '@farhand/admin';
import { AccessRequests, type Approval, Approvals, ApprovedCalls, describeAccess } from '@farhand/approvals';
import { Users } from '@farhand/identity';
import { ProjectDirectory, type UsableProject } from '@farhand/projects';
import { DomainError, objectionTo } from '@farhand/protocol';
import { renderText } from '@farhand/tooling';
import type { AccessRequestView, ApprovalDetail } from '@farhand/view-models';
import { IsIn } from 'class-validator';
import { Rows } from './rows.js';
import { view } from './view.js';

class Refusal {
  @MayBeLeftOut() @IsLine(1000) note?: string;
}

class Granting {
  @IsIn(['once', 'project']) extent!: 'once' | 'project';
}

@Operations('person')
export class ApprovalsController {
  constructor(
    private readonly approvals: Approvals,
    private readonly approvedCalls: ApprovedCalls,
    private readonly accessRequests: AccessRequests,
    private readonly users: Users,
    private readonly projects: ProjectDirectory,
    private readonly rows: Rows,
  ) {}

  @Operation({
    action: 'console.approval',
    route: 'GET approvals/:id',
    summary: 'A parked call, whole.',
    output: view<ApprovalDetail>(),
  })
  async one(request: Call<undefined, 'id'>): Promise<ApprovalDetail> {
    const { approval, project } = await this.visible(request);
    const { principal } = request.credential;
    const { args, background, preview, result } = await this.approvals.contentOf(approval);
    return {
      ...(await this.rows.answered(approval, [project])),
      arguments: args,
      preview,
      background,
      access_request: approval.asksForAccess ? await this.accessRequest(approval, project) : undefined,
      cannot_approve: await objectionTo(() =>
        approval.asksForAccess
          ? this.accessRequests.requireMayGrant(principal, project)
          : this.approvedCalls.requireSay(principal, approval, true),
      ),
      cannot_deny: await objectionTo(() => this.approvedCalls.requireSay(principal, approval, false)),
      result: result && {
        success: result.success,
        text: renderText(result),
        job_id: result.output.job_id as string | undefined,
      },
    };
  }

  @Operation({ action: 'approval.approve', route: 'POST approvals/:id/approve', summary: 'Run it.' })
  async approve(request: Call<undefined, 'id'>): Promise<void> {
    await this.approvedCalls.answer(request.credential.principal, (await this.visible(request)).approval, true);
  }

  @Operation({
    action: 'access.grant',
    route: 'POST approvals/:id/grant',
    summary: "For the runner's owner.",
    input: Granting,
  })
  async grant(request: Call<Granting, 'id'>): Promise<void> {
    const { approval } = await this.visible(request);
    const { extent } = request.input;
    const { access } = await this.accessRequests.contentOf(approval);
    request.subject.detail = `${extent}, asked by ${approval.principal.name}: ${describeAccess(access)}`;
    await this.accessRequests.grant(request.credential.principal, approval, extent);
  }

  @Operation({ action: 'approval.deny', route: 'POST approvals/:id/deny', summary: 'Refuse it.', input: Refusal })
  async deny(request: Call<Refusal, 'id'>): Promise<void> {
    await this.approvedCalls.answer(
      request.credential.principal,
      (await this.visible(request)).approval,
      false,
      request.input.note,
    );
  }

  private async accessRequest(approval: Approval, { ownerId }: UsableProject): Promise<AccessRequestView> {
    return { ...(await this.accessRequests.contentOf(approval)), owner: await this.users.nameOf(ownerId) };
  }

  private async visible({
    params,
    credential: { principal },
    subject,
  }: Call<unknown, 'id'>): Promise<{ approval: Approval; project: UsableProject }> {
    const approval = await this.approvals.find(params.id);
    const roles = await Promise.all(approval?.projectKeys.map((key) => this.projects.roleIn(principal, key)) ?? []);
    if (!approval || roles.includes(undefined))
      throw new DomainError('not_found', 'There is no such approval in your projects.', 'They are kept for a week.');
    const project = await this.projects.byKey(principal, approval.projectKey);
    Object.assign(subject, { project: project.id, detail: `${approval.tool} for ${approval.principal.name}` });
    return { approval, project };
  }
}
