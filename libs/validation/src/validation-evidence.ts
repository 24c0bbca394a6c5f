import { type CheckNeeds, DomainError, NO_NEEDS, findCheckNeeds } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { SessionCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { type ValidationAssessment, assess } from './assessment.js';
import { CheckLedger } from './check-ledger.js';
import type { Evidence } from './evidence.js';
import { type ValidationSummary, summarise } from './summary.js';

/** What a session's checks show. It runs nothing and records nothing. */
@Injectable()
export class ValidationEvidence {
  constructor(
    private readonly ledger: CheckLedger,
    private readonly hub: RunnerHub,
  ) {}

  /** The history, with no regard to the source as it is now. */
  async summary(sessionId: string, limit = 20): Promise<ValidationSummary> {
    return summarise(await this.ledger.evidenceOf(sessionId), limit);
  }

  /** How the session stands on this fingerprint. Without one, nothing can be proven. */
  async assess(call: SessionCall, fingerprint: string | undefined): Promise<ValidationAssessment> {
    const runs = await this.ledger.evidenceOf(call.session.id);
    return assess(runs, await this.needs(call, fingerprint, runs), fingerprint, call.selector);
  }

  /** How the test runs on exactly this source ended. Only an unfiltered run counts as a pass. */
  async testsOn(sessionId: string, fingerprint: string): Promise<{ passed: boolean; failed: boolean }> {
    const runs = (await this.ledger.evidenceOf(sessionId)).filter(
      ({ check, proven, source }) => check?.action === 'test' && proven && source === fingerprint,
    );
    return {
      passed: runs.some(({ outcome, selection }) => outcome === 'passed' && !selection),
      failed: runs.some(({ outcome }) => outcome === 'failed'),
    };
  }

  private async needs(call: SessionCall, fingerprint: string | undefined, runs: Evidence[]): Promise<CheckNeeds> {
    if (fingerprint === undefined)
      return { ...NO_NEEDS, doubt: 'The current source is unknown, so no check is proven on it.' };
    const ran = [...new Map(runs.map(({ subject, check }) => [subject, check])).values()].filter(
      (id) => id !== undefined,
    );
    try {
      return await this.hub.call(
        call.project,
        findCheckNeeds,
        { sessionId: call.session.id, fingerprint, ran },
        call.signal,
      );
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return { ...NO_NEEDS, doubt: `The needed checks are unknown: ${error.explanation}` };
    }
  }
}
