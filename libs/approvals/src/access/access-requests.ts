import { Authenticator, Users } from '@farhand/identity';
import { Jobs } from '@farhand/jobs';
import { ProjectDirectory, type UsableProject } from '@farhand/projects';
import { Access, DomainError, clip, grantAccess } from '@farhand/protocol';
import { requireReviewer } from '@farhand/review';
import { RunnerHub } from '@farhand/runners';
import { ActivityFeed, type Background, type Principal, failure, isAtLeast } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Approval } from '../approval.entity.js';
import { Approvals } from '../approvals.js';

const PATIENCE_MS = 30_000;
const Parked = z.object({ job_id: z.string().optional(), reason: z.string().optional() });

type Extent = 'once' | 'project';

interface AccessRequest extends z.infer<typeof Parked> {
  access: Access;
  /** What the job ran, as the runner recorded it. */
  command?: Background;
}

/** The answer of a runner's owner to a parked `request_access`. Nothing else asks a runner to grant. */
@Injectable()
export class AccessRequests {
  constructor(
    private readonly approvals: Approvals,
    private readonly projects: ProjectDirectory,
    private readonly authenticator: Authenticator,
    private readonly users: Users,
    private readonly jobs: Jobs,
    private readonly hub: RunnerHub,
    private readonly activity: ActivityFeed,
  ) {}

  async contentOf(approval: Approval): Promise<AccessRequest> {
    if (!approval.asksForAccess)
      throw new DomainError('invalid_arguments', 'That call does not ask for access.', 'Approve it, or refuse it.');
    const { args, background } = await this.approvals.contentOf(approval);
    return { ...Parked.parse(args), access: Access.parse(args), command: background };
  }

  /** A policy's second person has no part in this: the machine is the owner's, who could also edit the runner's file. */
  async requireMayGrant(person: Principal, project: UsableProject): Promise<void> {
    if (person.ownerId !== project.ownerId) {
      const owner = await this.users.nameOf(project.ownerId);
      throw new DomainError(
        'permission_denied',
        `Only ${owner}, who owns the runner, can grant this.`,
        'Send them this page.',
      );
    }
    requireReviewer(person, project);
    if (!this.hub.isOnline(project.runnerKey))
      throw new DomainError(
        'agent_offline',
        'The runner keeps the grants, and it is offline.',
        'Answer when it is back.',
      );
  }

  /** Resolves once the runner has the grant. If it refuses, the person and the agent both hear why. */
  async grant(person: Principal, approval: Approval, extent: Extent): Promise<void> {
    const project = await this.projects.byKey(person, approval.projectKey);
    await this.requireMayGrant(person, project);
    const request = await this.contentOf(approval);
    const { access } = request;
    const job = extent === 'once' || access.unconfined ? await this.jobOf(request, extent) : undefined;
    await this.approvals.answer(approval, person, 'approved', extent === 'once' ? 'once' : 'for the project');
    try {
      await this.requireAsker(approval);
      const grant = { id: approval.id, access, grantedBy: person.name, job };
      await this.hub.call(project, grantAccess, grant, AbortSignal.timeout(PATIENCE_MS));
    } catch (error) {
      if (error instanceof DomainError) await this.approvals.conclude(approval, failure(error));
      throw error;
    }
    const limit = extent === 'once' ? ' Only its next run, within an hour, has the access.' : '';
    const note = `Run ${job ? 'exactly ' : ''}the same command again.${limit}`;
    await this.approvals.conclude(approval, { success: true, output: { granted: extent, note } });
    this.activity.touch(project.runnerKey);
  }

  /** Only a command that the person was shown can be given anything of its own. */
  private async jobOf(
    { job_id: id, command }: AccessRequest,
    extent: Extent,
  ): Promise<{ id: string; label: string; once: boolean }> {
    if (!id || !command)
      throw new DomainError(
        'invalid_arguments',
        'This request has no recorded command.',
        'Grant it for the project, or refuse it.',
      );
    const job = await this.jobs.find(id);
    const label = job ? [...(job.tool.startsWith('run_') ? [] : [job.tool]), job.summary].join(' ') : id;
    return { id, label: clip(label, 300), once: extent === 'once' };
  }

  /** A request ends with the token or the role that made it, as any parked call does. */
  private async requireAsker({ principal, projectKey }: Approval): Promise<void> {
    const asker = await this.authenticator.renew(principal);
    const role = asker && (await this.projects.roleIn(asker, projectKey));
    if (role && isAtLeast(role, 'developer')) return;
    throw new DomainError(
      'permission_denied',
      'The token or the role that asked has ended, so nothing was granted.',
      'It must be asked for again.',
    );
  }
}
