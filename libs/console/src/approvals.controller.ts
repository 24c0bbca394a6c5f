import { type Call, IsLine, MayBeLeftOut, Operation, Operations } from '@farhand/admin';
import { type Approval, Approvals, ApprovedCalls } from '@farhand/approvals';
import { ProjectDirectory, type UsableProject } from '@farhand/projects';
import { DomainError, objectionTo } from '@farhand/protocol';
import { renderText } from '@farhand/tooling';
import type { ApprovalDetail } from '@farhand/view-models';
import { Rows } from './rows.js';
import { view } from './view.js';

class Refusal {
  @MayBeLeftOut() @IsLine(1000) note?: string;
}

@Operations('person')
export class ApprovalsController {
  constructor(
    private readonly approvals: Approvals,
    private readonly approvedCalls: ApprovedCalls,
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
    const { args, background, result } = await this.approvals.contentOf(approval);
    return {
      ...this.rows.approval(approval, [project]),
      arguments: args,
      background,
      cannot_approve: await objectionTo(() => this.approvedCalls.requireSay(principal, approval, true)),
      cannot_deny: await objectionTo(() => this.approvedCalls.requireSay(principal, approval, false)),
      answered_by: approval.answeredBy ?? undefined,
      note: approval.note ?? undefined,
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

  @Operation({ action: 'approval.deny', route: 'POST approvals/:id/deny', summary: 'Refuse it.', input: Refusal })
  async deny(request: Call<Refusal, 'id'>): Promise<void> {
    await this.approvedCalls.answer(
      request.credential.principal,
      (await this.visible(request)).approval,
      false,
      request.input.note,
    );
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
