import { type Approval, Approvals } from '@farhand/approvals';
import { Users } from '@farhand/identity';
import { type Job, Jobs } from '@farhand/jobs';
import type { Project, UsableProject } from '@farhand/projects';
import { noteForPerson } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Session, SessionTerms } from '@farhand/sessions';
import type { AnsweredRow, ApprovalRow, JobRow, ProjectRef, ProjectRow, SessionRow } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';

/** Entities as the console lists them. `among` must hold the project of each. */
@Injectable()
export class Rows {
  constructor(
    private readonly users: Users,
    private readonly jobService: Jobs,
    private readonly approvals: Approvals,
    private readonly hub: RunnerHub,
    private readonly terms: SessionTerms,
  ) {}

  async projects(projects: UsableProject[]): Promise<ProjectRow[]> {
    const nameOf = await this.users.namesOf(projects.map(({ ownerId }) => ownerId));
    return projects.map(({ key, id, name, ownerId, role, runnerKey, root, worktree }) => ({
      ...{ key, id, name, role },
      owner: nameOf(ownerId),
      online: this.hub.isOnline(runnerKey),
      runner: id.split(':')[1] ?? '',
      path: root,
      branch: worktree?.branch,
    }));
  }

  async sessions(sessions: Session[], among: Project[]): Promise<SessionRow[]> {
    const nameOf = await this.users.namesOf(sessions.map(({ ownerId }) => ownerId));
    return sessions.map((session) => {
      const { id, title, closed, ownerId, projectKey, lastActiveAt } = session;
      const { closesAt, deletesAt } = this.terms.of(session);
      return {
        ...{ id, title, closed },
        project: refTo(projectKey, among),
        owner: nameOf(ownerId),
        last_active_at: lastActiveAt,
        closes_at: closesAt,
        deleted_at: deletesAt,
      };
    });
  }

  job(job: Job, among: Project[]): JobRow {
    return {
      id: job.id,
      command: job.summary,
      status: this.jobService.statusOf(job),
      is_finished: job.isFinished,
      exit_code: job.exitCode ?? undefined,
      problem: noteForPerson(job.problem),
      project: refTo(job.projectKey, among),
      session_id: job.sessionId ?? undefined,
      created_at: job.createdAt,
      started_at: job.startedAt ?? undefined,
      ended_at: job.endedAt ?? undefined,
    };
  }

  async answered(approval: Approval, among: Project[]): Promise<AnsweredRow> {
    const result = await this.approvals.resultOf(approval);
    const job = typeof result?.output.job_id === 'string' ? await this.jobService.find(result.output.job_id) : null;
    return {
      ...this.approval(approval, among),
      answered_by: approval.answeredBy ?? undefined,
      note: approval.note ?? undefined,
      has_failed: result?.success === false || (!approval.asksForAccess && job?.failureKind !== undefined),
    };
  }

  approval(approval: Approval, among: Project[]): ApprovalRow {
    const { id, tool, summary, status, principal, projectKey, sessionId, createdAt, expiresAt } = approval;
    const times = { created_at: createdAt, expires_at: expiresAt };
    return {
      id,
      tool,
      summary,
      status,
      user: principal.name,
      project: refTo(projectKey, among),
      session_id: sessionId ?? undefined,
      ...times,
    };
  }
}

export function refTo(projectKey: string | null, among: Project[]): ProjectRef {
  const { key = '', id = '', name = '' } = among.find((project) => project.key === projectKey) ?? {};
  return { key, id, name };
}
