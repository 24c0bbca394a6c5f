import { type Job, Jobs } from '@farhand/jobs';
import { type CheckRequest, DomainError, continuation, startCheck } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { CHECK_TOOL, CheckLedger } from './check-ledger.js';
import { type CheckResult, resultOf } from './check-result.js';

/** Runs checks as jobs, for `project_validate` and its fronts. */
@Injectable()
export class Checks {
  constructor(
    private readonly jobs: Jobs,
    private readonly hub: RunnerHub,
    private readonly ledger: CheckLedger,
  ) {}

  async run(call: ProjectCall, request: z.input<typeof CheckRequest>): Promise<CheckResult> {
    const { action, cwd, packages = [], filter, files = [], cargo } = request;
    const isEvidence = !cargo?.reformat;
    const summary = [isEvidence ? action : 'format', cwd, ...packages, ...files, filter].filter(Boolean).join(' ');
    const description = {
      tool: CHECK_TOOL,
      summary,
      command: request,
      purpose: isEvidence ? 'validation' : 'format',
    } as const;
    const job = await this.jobs.start(call, description, async (jobId, owner) => {
      const { state, planned } = await this.hub.call(call.project, startCheck, { jobId, owner, request }, call.signal);
      if (isEvidence && call.evidenceSession) await this.ledger.begin(jobId, call.evidenceSession.id, planned);
      return state;
    });
    return this.answer(await this.jobs.settle(job, call), call);
  }

  /** Waits for a check that is under way, for as long as the call may. */
  async resume(call: ProjectCall, jobId: string): Promise<CheckResult> {
    const job = await this.jobs.find(jobId);
    if (job?.projectKey !== call.project.key || job.tool !== CHECK_TOOL) {
      throw new DomainError(
        'job_not_found',
        `This project has no check with the job id ${jobId}.`,
        'Call validation_summary.',
      );
    }
    return this.answer(await this.jobs.settle(job, { ...call, graceMs: call.waitUntil - Date.now() }), call);
  }

  private async answer(job: Job, call: ProjectCall): Promise<CheckResult> {
    if (job.isFinished) return resultOf(job, await this.ledger.conclude(job, call.signal), call);
    const next = continuation(CHECK_TOOL, { ...call.selector, job_id: job.id });
    return { execution_state: 'pending', job_id: job.id, continuation: next };
  }
}
