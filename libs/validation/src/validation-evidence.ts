import {
  type CheckHistory,
  DomainError,
  type Judgement,
  NO_JUDGEMENT,
  type SideBySide,
  judgeChecks,
  readSideBySide,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall, SessionCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { type Facts, type ValidationAssessment, assess } from './assessment.js';
import { CheckLedger } from './check-ledger.js';
import { Clearances } from './clearances.js';
import type { ValidationRun } from './evidence.js';
import { unresolvedFailures } from './failures.js';
import { type ValidationSummary, summarise } from './summary.js';

/** What a session's checks show. It runs nothing. */
@Injectable()
export class ValidationEvidence {
  constructor(
    private readonly ledger: CheckLedger,
    private readonly clearances: Clearances,
    private readonly hub: RunnerHub,
  ) {}

  /** The history, with no regard to the source as it is now. */
  async summary(sessionId: string, limit = 20): Promise<ValidationSummary> {
    return summarise(await this.ledger.evidenceOf(sessionId), limit);
  }

  /** How the session stands on this fingerprint. Without one, nothing can be proven. */
  async assess(call: SessionCall, fingerprint: string | undefined): Promise<ValidationAssessment> {
    return assess(await this.gather(call, call.session.id, fingerprint), call.selector);
  }

  async gather(
    call: ProjectCall,
    sessionId: string,
    current: string | undefined,
  ): Promise<Facts & { history: CheckHistory }> {
    const [runs, cleared] = await Promise.all([this.ledger.evidenceOf(sessionId), this.clearances.of(sessionId)]);
    // Of several runs of the same thing, the last says the most.
    const keyOf = ({ subject, selection }: ValidationRun): string => JSON.stringify([subject, selection]);
    const unresolved = unresolvedFailures(runs, current).toSorted(
      (a, b) => Number(a.source === current) - Number(b.source === current),
    );
    const failures = [...new Map(unresolved.map((run) => [keyOf(run), run])).values()];
    const isWhole = ({ selection, proven, source }: ValidationRun): boolean =>
      !selection && proven && source === current;
    const history: CheckHistory = {
      sessionId,
      ran: [...new Map(runs.map(({ subject, check }) => [subject, check])).values()].filter((id) => id !== undefined),
      failures: failures.map((failure) => {
        const { jobId, step, source, check, selection } = failure;
        const passes = runs.filter((run) => run.outcome === 'passed' && run.proven && keyOf(run) === keyOf(failure));
        return {
          jobId,
          step,
          source,
          check,
          selection,
          passedOn: [...new Set(passes.flatMap((run) => run.source ?? []))],
        };
      }),
      passes: [...new Map(runs.filter(isWhole).map((run) => [run.subject, run])).values()].flatMap(
        ({ check, outcome, jobId, tests }) => (check && outcome === 'passed' ? { check, jobId, tests } : []),
      ),
    };
    return { runs, failures, current, cleared, history, judgement: await this.judge(call, history, current) };
  }

  /** How the test runs on exactly this source ended, old failures or not. Only an unfiltered run counts as a pass. */
  async testsOn(sessionId: string, fingerprint: string): Promise<{ passed: boolean; failed: boolean }> {
    const runs = (await this.ledger.evidenceOf(sessionId)).filter(
      ({ check, proven, source }) => check?.action === 'test' && proven && source === fingerprint,
    );
    return {
      passed: runs.some(({ outcome, selection }) => outcome === 'passed' && !selection),
      failed: runs.some(({ outcome }) => outcome === 'failed'),
    };
  }

  sideBySide({ project, session, signal }: SessionCall, fingerprint: string, path: string): Promise<SideBySide> {
    return this.hub.call(project, readSideBySide, { sessionId: session.id, fingerprint, path }, signal);
  }

  private async judge(
    { project, signal }: ProjectCall,
    history: CheckHistory,
    fingerprint?: string,
  ): Promise<Judgement> {
    if (fingerprint === undefined)
      return { ...NO_JUDGEMENT, doubt: 'The current source is unknown, so no check is proven on it.' };
    try {
      return await this.hub.call(project, judgeChecks, { ...history, fingerprint }, signal);
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return { ...NO_JUDGEMENT, doubt: `The needed checks are unknown: ${error.explanation}` };
    }
  }
}
