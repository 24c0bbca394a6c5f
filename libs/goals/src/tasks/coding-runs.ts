import { Jobs } from '@farhand/jobs';
import { DomainError, startCodingAgent } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { Background, ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import type { Attempt } from './attempt.entity.js';
import { Attempts } from './attempts.js';
import type { AttemptView } from './task-views.js';
import { Tasks } from './tasks.js';

/** Hands an attempt to a coding agent that the runner's owner configured. */
@Injectable()
export class CodingRuns {
  constructor(
    private readonly attempts: Attempts,
    private readonly tasks: Tasks,
    private readonly jobs: Jobs,
    private readonly hub: RunnerHub,
  ) {}

  /** What the provider would be told. */
  async briefOf({ principal }: ProjectCall, selector: string): Promise<Background> {
    const { taskId } = await this.attempts.find(principal, selector);
    const { title, instruction } = await this.tasks.get(principal, taskId);
    return { Task: title, Instruction: instruction };
  }

  /** Safe to repeat: the attempt names the job, and a runner starts each job once. */
  async start(call: ProjectCall, selector: string, providerId: string, timeoutSecs: number): Promise<AttemptView> {
    const { principal, project, signal } = call;
    const attempt = await this.attempts.find(principal, selector);
    const { instruction, title, projectKey, projectId } = await this.tasks.get(principal, attempt.taskId);
    if (projectKey !== null && projectKey !== project.key && projectKey !== project.governingKey)
      throw new DomainError('invalid_arguments', `That task is for ${projectId ?? ''}.`, 'Run it there.');
    const isThisRun = (known: Attempt): boolean => known.providerId === providerId && known.projectKey === project.key;
    if (attempt.state !== 'active' && isThisRun(attempt)) return this.attempts.describe(principal, attempt.id);

    await this.attempts.renew(attempt, (known) => {
      if (known.route === null || isThisRun(known)) return { route: 'runner', providerId, projectKey: project.key };
      const cause = `That attempt already went to ${known.providerId ?? 'a chat'}.`;
      throw new DomainError('attempt_already_dispatched', cause, 'read_agent_task shows how it stands.');
    });
    try {
      await this.jobs.start(
        { ...call, effectId: attempt.effectId },
        { tool: 'start_agent_task_coding_run', summary: `${providerId}: ${title}` },
        (jobId, owner) =>
          this.hub.call(project, startCodingAgent, { jobId, owner, providerId, instruction, timeoutSecs }, signal),
      );
    } catch (error) {
      if (error instanceof DomainError && error.details.execution_state === 'not_started')
        await this.attempts.renew(attempt, () => ({ route: null, providerId: null, projectKey: null }));
      throw error;
    }
    await this.attempts.settle(principal);
    return this.attempts.describe(principal, attempt.id);
  }
}
