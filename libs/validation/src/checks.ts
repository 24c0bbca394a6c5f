import { type Job, Jobs } from '@farhand/jobs';
import {
  type CheckRequest,
  DomainError,
  continuation,
  sessionChanges,
  startCheck,
  startNeededChecks,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type ProjectCall, forError } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { assess, isDue } from './assessment.js';
import { CHECK_TOOL, CheckLedger } from './check-ledger.js';
import { type CheckResult, resultOf } from './check-result.js';
import { resultOfNeeded } from './needed-result.js';
import { ValidationEvidence } from './validation-evidence.js';

const ALL_NEEDED = '(all that is needed)';

/** Runs checks as jobs, for `project_validate` and its fronts. */
@Injectable()
export class Checks {
  constructor(
    private readonly jobs: Jobs,
    private readonly hub: RunnerHub,
    private readonly ledger: CheckLedger,
    private readonly evidence: ValidationEvidence,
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

  /** All that the session's verdict still needs, as one job. Before anything has changed, that is the nearest tests. */
  async runNeeded(call: ProjectCall, timeoutSecs: number | undefined): Promise<CheckResult> {
    const sessionId = call.evidenceSession?.id;
    const facts = sessionId === undefined ? undefined : await this.factsOf(call, sessionId);
    if (!facts || facts.judgement.isUnchanged) return this.run(call, { action: 'test', timeoutSecs });
    const { judgement, history } = facts;
    const underWay = (await this.jobs.activeIn(history.sessionId)).find(isNeeded);
    if (underWay) return this.resume(call, underWay.id);
    const retry = !isDue(judgement) && judgement.needed.some(({ standing }) => standing !== 'passed');
    if (!retry && !isDue(judgement) && !judgement.hasMoreToTell)
      return resultOfNeeded(assess(facts, call.selector), judgement, call);

    const description = { tool: CHECK_TOOL, summary: ALL_NEEDED, purpose: 'validation' } as const;
    const job = await this.jobs.start(call, description, async (jobId, owner) => {
      const input = { jobId, owner, history, retry, timeoutSecs };
      const { state, planned } = await this.hub.call(call.project, startNeededChecks, input, call.signal);
      await this.ledger.begin(jobId, history.sessionId, planned);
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
    if (!job.isFinished) {
      const next = continuation(CHECK_TOOL, { ...call.selector, job_id: job.id });
      return { execution_state: 'pending', job_id: job.id, waits_for: job.problem ?? undefined, continuation: next };
    }
    const report = await this.ledger.conclude(job, call.signal);
    if (!isNeeded(job) || job.sessionId === null) return resultOf(job, report, forError(call));
    const facts = await this.factsOf(call, job.sessionId);
    return resultOfNeeded(assess(facts, call.selector), facts.judgement, forError(call), { job, report });
  }

  private async factsOf(call: ProjectCall, sessionId: string): ReturnType<ValidationEvidence['gather']> {
    const { fingerprint } = await this.hub.call(call.project, sessionChanges, { sessionId, maxFiles: 0 }, call.signal);
    return this.evidence.gather(call, sessionId, fingerprint);
  }
}

function isNeeded({ tool, summary }: Job): boolean {
  return tool === CHECK_TOOL && summary === ALL_NEEDED;
}
