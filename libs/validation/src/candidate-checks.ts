import { Jobs } from '@farhand/jobs';
import { Candidate, judgeChecks, newId, startNeededChecks } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { type ValidationAssessment, assess, isDue } from './assessment.js';
import { CHECK_TOOL } from './check-ledger.js';
import { Clearances } from './clearances.js';

/** A run comes to nothing if someone writes in the folder meanwhile, so it is begun again. */
const ATTEMPTS = 3;
const WAIT_MS = 20_000;

/** Runs the checks that a commit needs, on views of its own files. The job is no part of the session's record. */
@Injectable()
export class CandidateChecks {
  constructor(
    private readonly jobs: Jobs,
    private readonly hub: RunnerHub,
    private readonly clearances: Clearances,
  ) {}

  /** `earlierJobId` is awaited first. Rejects with `agent_offline` if the runner goes away. */
  async run(
    call: ProjectCall,
    sessionId: string,
    candidate: Candidate,
    { earlierJobId, onStart }: { earlierJobId?: string; onStart: (jobId: string) => Promise<void> },
  ): Promise<ValidationAssessment> {
    const { project, signal } = call;
    const history = { sessionId, ran: [], failures: [], passes: [], candidate };
    let job = earlierJobId === undefined ? null : await this.jobs.find(earlierJobId);
    for (let attempt = 0; ; attempt++) {
      while (job?.isFinished === false && this.hub.isOnline(project.runnerKey) && !signal.aborted)
        job = await this.jobs.settle(job, { ...call, graceMs: WAIT_MS, waitUntil: Date.now() + WAIT_MS });
      const judgement = await this.hub.call(project, judgeChecks, { ...history, fingerprint: candidate.tree }, signal);
      if (!isDue(judgement) || attempt === ATTEMPTS || (attempt > 0 && job?.status === 'stopped')) {
        const cleared = await this.clearances.of(sessionId);
        return assess({ runs: [], failures: [], judgement, current: candidate.tree, cleared }, {});
      }
      const description = { tool: CHECK_TOOL, summary: '(the files to deliver)', purpose: 'validation' } as const;
      job = await this.jobs.start({ ...call, effectId: newId('') }, description, async (jobId, owner) => {
        const { state } = await this.hub.call(
          project,
          startNeededChecks,
          { jobId, owner, history, retry: false },
          signal,
        );
        return state;
      });
      await onStart(job.id);
    }
  }
}
