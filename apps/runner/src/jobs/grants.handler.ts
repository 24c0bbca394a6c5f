import {
  DomainError,
  type Grant,
  type InputOf,
  type OutputOf,
  checkAccess,
  grantAccess,
  joinAccess,
  listGrants,
  withdrawGrant,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { Grants } from '../programs/grants.js';
import type { Project } from '../projects/project.js';
import { grantable } from './grantable.js';
import { JobGrants, type RecordedCommand } from './job-grants.js';

const ONCE_MS = 60 * 60_000;

/** The server says who answered. What may be granted, and to which command, is decided here. */
@Injectable()
export class GrantsHandler {
  constructor(
    private readonly config: RunnerConfig,
    private readonly grants: Grants,
    private readonly jobs: JobGrants,
  ) {}

  @Handles(checkAccess)
  async check(
    { access: asked, jobId }: InputOf<typeof checkAccess>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof checkAccess>> {
    this.grants.requireAllowed();
    const access = await grantable(asked, project.root, this.config);
    if (access.unconfined) return { access, command: this.requireCommand(project, jobId).texts };
    return { access, command: jobId === undefined ? undefined : this.jobs.commandOf(project, jobId)?.texts };
  }

  @Handles(grantAccess)
  async grant(
    { id, access: shown, grantedBy, job }: InputOf<typeof grantAccess>,
    { project }: ProjectRequest,
  ): Promise<Grant> {
    this.grants.requireAllowed();
    const access = await grantable(shown, project.root, this.config);
    if (!isDeepStrictEqual(access, joinAccess(shown))) {
      throw new DomainError(
        'invalid_path',
        'A path now leads elsewhere than when it was asked for, so nothing was granted.',
        'It must be asked for again.',
      );
    }
    const grant: Grant = { id, access, grantedBy, grantedAt: Date.now() };
    if (job || access.unconfined) {
      grant.command = { digest: this.requireCommand(project, job?.id).digest, label: job?.label ?? '' };
      if (job?.once) grant.once = { root: project.root, expiresAt: grant.grantedAt + ONCE_MS };
    }
    await this.grants.add(project, grant);
    return grant;
  }

  @Handles(listGrants)
  list(_: InputOf<typeof listGrants>, { project }: ProjectRequest): Grant[] {
    return this.grants.list(project);
  }

  @Handles(withdrawGrant)
  async withdraw({ id }: InputOf<typeof withdrawGrant>, { project }: ProjectRequest): Promise<Grant | null> {
    return (await this.grants.withdraw(project, id)) ?? null;
  }

  private requireCommand(project: Project, jobId: string | undefined): RecordedCommand {
    const command = jobId === undefined ? undefined : this.jobs.commandOf(project, jobId);
    if (command?.texts) return command;
    throw command
      ? new DomainError('too_large', 'That command is too long for a person to read.', 'Ask for a shorter one.')
      : new DomainError(
          'job_not_found',
          'The runner has no record of what that job ran.',
          'Run the command again, and ask with the new job_id.',
        );
  }
}
