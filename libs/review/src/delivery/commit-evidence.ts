import { Policies } from '@farhand/policies';
import { Candidate, DomainError } from '@farhand/protocol';
import { CandidateChecks, type ValidationAssessment } from '@farhand/validation';
import type { EvidenceView } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import type { ReviewCall } from '../review-call.js';
import { viewComparison } from '../revisions/evidence.js';
import { Revision } from '../revisions/revision.entity.js';

/** These say nothing of a commit. A secret is either left out of it, or the reviewer has said that it is none. */
const OF_THE_FOLDER = ['blocking_active_jobs', 'sensitive_path_risk', 'secret_exposed'];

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
    { candidate, unlikeSubmodule }: { candidate: Candidate; unlikeSubmodule?: string },
    watch: Parameters<CandidateChecks['run']>[3],
  ): Promise<EvidenceView | undefined> {
    if (unlikeSubmodule !== undefined)
      return withBlockers(
        unproven(`The submodule ${unlikeSubmodule} held other files than the commit names for it.`),
        revision.evidence,
      );
    const wasKept = !revision.evidence.acceptance.reason_codes.includes('evidence_not_kept');
    if (candidate.tree === revision.fingerprint && wasKept) return undefined;
    try {
      await this.policies.requireAllowed(call.project, { argv: ['project_validate'] });
      return withBlockers(
        evidenceOf(await this.checks.run(call, revision.sessionId, candidate, watch)),
        revision.evidence,
      );
    } catch (error) {
      if (!(error instanceof DomainError) || isAbsence(error)) throw error;
      return withBlockers(unproven(error.message), revision.evidence);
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

function unproven(note: string): EvidenceView {
  const acceptance: EvidenceView['acceptance'] = { state: 'needs_evidence', reason_codes: ['source_unproven'] };
  return { acceptance, blocking_reasons: [], notes: [note], checks: [], departures: [] };
}

/** Only a failure of a check that has run again can be put down to the files that the commit lacks. */
function withBlockers(own: EvidenceView, { blocking_reasons, checks }: EvidenceView): EvidenceView {
  const failed = checks.filter(({ standing }) => standing === 'failed');
  const isSettled = own.checks.length > 0 && failed.length > 0 && failed.every(({ is_needed }) => is_needed);
  const lasting = blocking_reasons.filter((code) =>
    code === 'validation_failed' ? !isSettled : !OF_THE_FOLDER.includes(code),
  );
  return lasting.length === 0
    ? own
    : { ...own, blocking_reasons: lasting, acceptance: { ...own.acceptance, state: 'failed' } };
}
