import { Policies } from '@farhand/policies';
import { Candidate, DomainError } from '@farhand/protocol';
import { CandidateChecks, type ValidationAssessment } from '@farhand/validation';
import type { EvidenceView } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import type { ReviewCall } from '../review-call.js';
import { viewComparison } from '../revisions/evidence.js';
import { Revision } from '../revisions/revision.entity.js';

/** Evidence is claimed only for files that it ran on. A commit that holds others than its revision is checked by itself. */
@Injectable()
export class CommitEvidence {
  constructor(
    private readonly checks: CandidateChecks,
    private readonly policies: Policies,
  ) {}

  /** Nothing if the revision's own evidence holds. */
  async of(
    call: ReviewCall,
    revision: Revision,
    candidate: Candidate,
    watch: Parameters<CandidateChecks['run']>[3],
  ): Promise<EvidenceView | undefined> {
    const wasKept = !revision.evidence.acceptance.reason_codes.includes('evidence_not_kept');
    if (candidate.tree === revision.fingerprint && wasKept) return undefined;
    try {
      await this.policies.requireAllowed(call.project, { argv: ['project_validate'] });
      return evidenceOf(await this.checks.run(call, revision.sessionId, candidate, watch));
    } catch (error) {
      if (!(error instanceof DomainError) || isAbsence(error)) throw error;
      const acceptance: EvidenceView['acceptance'] = { state: 'needs_evidence', reason_codes: ['validation_not_run'] };
      return { acceptance, blocking_reasons: [], notes: [error.message], checks: [], departures: [] };
    }
  }
}

/** The runner went away before it answered. */
export function isAbsence({ kind }: DomainError): boolean {
  return kind === 'agent_offline' || kind === 'outcome_unknown';
}

function evidenceOf(assessment: ValidationAssessment): EvidenceView {
  const { blocking, reasonCodes, everyNeeded, notes } = assessment;
  return {
    acceptance: {
      state: blocking ? 'failed' : reasonCodes.length > 0 ? 'needs_evidence' : 'ready_for_review',
      reason_codes: reasonCodes,
    },
    blocking_reasons: [],
    notes,
    checks: everyNeeded.map(({ check, standing, job_id }) => ({ label: check, standing, job_id, is_needed: true })),
    ...viewComparison(assessment),
  };
}
