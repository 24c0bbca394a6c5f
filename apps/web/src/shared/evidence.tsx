import type { CheckStanding, CheckView, EvidenceView, VerdictState } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Badge, Empty, type Tone, inWords } from './elements.js';

const STANDINGS: Record<CheckStanding, [Tone, string, string]> = {
  passed: ['good', 'Holds', 'Passed on this exact source'],
  failed: ['bad', 'Failed', 'Did not pass'],
  running: ['info', 'Running', 'Under way'],
  stale: ['warn', 'Stale', 'The source has changed since it ran'],
  unproven: ['warn', 'Unproven', 'Not tied to one state of the source'],
  zero_tests: ['warn', 'No tests', 'It ran no test'],
  not_compared: ['warn', 'Not compared', 'Passed, and must still run with the opening tests or source'],
  not_run: [undefined, 'Not run', 'Has not run to its end'],
};

const REASONS: Record<string, string> = {
  evidence_not_kept: 'It was finished before revisions kept their evidence. Its checks run again when it is delivered.',
  review_missing: 'The agent has not read its final diff.',
  workflow_unfinished: 'Its workflow has not come to its end.',
  validation_not_run: 'A needed check has not been run.',
  validation_failed: 'A check failed.',
  validation_stale: 'The source changed after it was checked.',
  source_unproven: 'Some changes are not proven by any check.',
  zero_tests: 'A test run found no tests.',
  tests_changed: 'Tests were changed, and no longer pass as they first stood.',
  checks_changed: 'The checks themselves were changed.',
  outputs_unverified: 'A promised output is missing.',
  outputs_historical: 'The outputs have changed since they were verified.',
  snapshot_changed: 'The source is still changing.',
  workspace_conflicts: 'The checkout has merge conflicts.',
  blocking_active_jobs: 'A job is still running.',
  unexpected_tool_failures: "One of the agent's own assertions failed.",
  expectation_mismatches: 'Something that was expected to fail did not.',
  sensitive_path_risk: 'A file that looks like a secret is staged.',
  secret_exposed: 'A secret seems to have been written into a file or a commit.',
  task_outputs_unverified: 'A promised output is missing.',
};

const STATES: Record<VerdictState, [Tone, string]> = {
  ready_for_review: ['good', 'Proven'],
  needs_evidence: ['warn', 'Unproven'],
  failed: ['bad', 'Failed'],
  not_applicable: [undefined, 'No changes'],
};

export function StateBadge({ state }: { state: VerdictState }): JSX.Element {
  const [tone, word] = STATES[state];
  return <Badge tone={tone}>{word}</Badge>;
}

/** Why the work is not proven, as sentences. */
export function objections({ acceptance, blocking_reasons }: EvidenceView): string[] {
  const codes = [...blocking_reasons, ...acceptance.reason_codes].filter((code) => code !== 'closeout_blocked');
  return [...new Set(codes.map((code) => REASONS[code] ?? `${inWords(code)}.`))];
}

export function Objections({ result }: { result: EvidenceView }): JSX.Element {
  const sentences = objections(result);
  const proof = result.checks.some(({ is_needed }) => is_needed)
    ? `Every needed check passed on this exact source${result.failing_before ? ', but for what failed before' : ''}.`
    : 'These changes need no check.';
  if (sentences.length === 0) return <p class="quiet">{proof} Whether it does what was asked is for you to judge.</p>;
  return (
    <ul class="stack tight">
      {sentences.map((sentence) => (
        <li class="step">
          <span class="toned warn" aria-hidden>
            ●
          </span>
          {sentence}
        </li>
      ))}
    </ul>
  );
}

/** What comparing the runs has shown. */
export function Findings({ result }: { result: EvidenceView }): JSX.Element {
  const { new_failures, failing_before, for_reviewer = [] } = result;
  return (
    <>
      {new_failures && <Named title="Failing now, and not before" names={new_failures} />}
      {failing_before && <Named title="Failing before the session too" names={failing_before} />}
      {for_reviewer.map((remark) => (
        <p class="small">{remark}</p>
      ))}
    </>
  );
}

export function Named({ title, names }: { title: string; names: string[] }): JSX.Element {
  return (
    <div class="stack tight small">
      <strong>{title}</strong>
      <ul class="stack tight" aria-label={title}>
        {names.map((name) => (
          <li>
            <code>{name}</code>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function Checks({ checks, logOf }: { checks: CheckView[]; logOf?: (jobId: string) => string }): JSX.Element {
  if (checks.length === 0) return <Empty title="No checks">None was run, and none is known for these changes.</Empty>;
  return (
    <ul class="list">
      {checks.map(({ label, standing, is_needed, job_id, detail }) => {
        const [tone, word, meaning] = STANDINGS[standing];
        const name = <code>{label}</code>;
        return (
          <li key={label}>
            <div class="grow">
              {logOf && job_id ? (
                <a class="whole" href={logOf(job_id)}>
                  {name}
                </a>
              ) : (
                name
              )}
              <div class="quiet small">
                {meaning}
                {!is_needed && ' · optional'}
              </div>
              {detail && <div class="quiet small">{detail}</div>}
            </div>
            <Badge tone={tone}>{word}</Badge>
          </li>
        );
      })}
    </ul>
  );
}

export function Outputs({ of }: { of: NonNullable<EvidenceView['task_outputs']> }): JSX.Element {
  return (
    <ul class="list">
      {of.items.map(({ path, status }) => (
        <li key={path}>
          <code class="grow">{path}</code>
          <Badge tone={status === 'verified' ? 'good' : 'bad'}>{inWords(status)}</Badge>
        </li>
      ))}
    </ul>
  );
}
