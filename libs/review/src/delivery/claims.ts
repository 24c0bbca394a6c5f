import { AcceptedRevision, NOTES_REF, clip, oneLine, plural } from '@farhand/protocol';
import type { DepartureView, EvidenceView } from '@farhand/view-models';
import { Decision } from '../decisions/decision.entity.js';
import { verdictOf } from '../revisions/evidence.js';
import { Revision } from '../revisions/revision.entity.js';

const WRAPPED_AT = 100;

const VERDICTS = {
  proven: "**Proven.** The checks that these changes need passed on this commit's files.",
  unproven: '**Not proven.** It was accepted without full evidence.',
  failed: '**Failed.** It was accepted although something blocks it.',
};

/** What a commit's statement says. It leaves the server, so it names no machine, folder or address. */
export function claimsOf(
  revision: Revision,
  decision: Decision,
  evidence: EvidenceView,
  base?: string,
): AcceptedRevision {
  const { acceptance, blocking_reasons, checks, failing_before = [], departures } = evidence;
  const ofKind = (wanted: DepartureView['kind']): DepartureView[] => departures.filter(({ kind }) => kind === wanted);
  return {
    session: revision.sessionId,
    revision: revision.number,
    base,
    verdict: verdictOf(evidence),
    reasons: [...new Set([...blocking_reasons, ...acceptance.reason_codes])].filter(
      (code) => code !== 'closeout_blocked',
    ),
    checks: checks
      .filter(({ is_needed }) => is_needed)
      .map(({ label, standing }) => ({ name: label, result: standing })),
    failingBefore: failing_before,
    testsChanged: ofKind('tests').map(({ subject, tests, test_count, cleared_by }) => ({
      check: subject,
      tests,
      count: test_count,
      confirmedBy: cleared_by,
    })),
    checksChanged: ofKind('check').map(({ subject, cleared_by }) => ({ name: subject, confirmedBy: cleared_by })),
    acceptedBy: decision.reviewer,
    acceptedAt: new Date(decision.decidedAt).toISOString(),
  };
}

/** In Markdown. All that an agent could have written is code in it, so it can mention nobody, close nothing and fake no verdict. */
export function pullRequestText(
  claims: AcceptedRevision,
  summary: string | null,
  remarks: string[],
  commit: string,
): string {
  const { verdict, reasons, checks, failingBefore, testsChanged, checksChanged } = claims;
  const confirmed = (by?: string): string => (by === undefined ? 'not confirmed' : `confirmed by ${code(by)}`);
  const items = [
    ...(reasons.length > 0 ? [`Reasons: ${reasons.map(code).join(', ')}`] : []),
    ...checks.map(({ name, result }) => `${code(name)}: ${result.replaceAll('_', ' ')}`),
    ...(failingBefore.length > 0 ? [`Failing before this work too: ${failingBefore.map(code).join(', ')}`] : []),
    ...testsChanged.map(
      ({ tests, count, confirmedBy }) =>
        `${plural(count, 'test')} changed, ${confirmed(confirmedBy)}: ${tests.map(code).join(', ')}`,
    ),
    ...checksChanged.map(({ name, confirmedBy }) => `Check changed, ${confirmed(confirmedBy)}: ${code(name)}`),
    ...remarks.map(code),
  ];
  return [
    ...(summary ? ['### What the agent says', block(summary)] : []),
    '### Evidence',
    verdict === 'proven' && checks.length === 0 ? 'These changes need no check.' : VERDICTS[verdict],
    clip(items.map((item) => `- ${item}`).join('\n'), 40_000),
    `${code(claims.acceptedBy)} accepted revision ${claims.revision} at ${claims.acceptedAt}. To check the signed statement:`,
    block(`git fetch origin +${NOTES_REF}:${NOTES_REF}\nfarhand verify ${commit} --key farhand.pem`),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function code(text: string): string {
  const fence = fenceFor(text, 1);
  return fence.length > 1 ? `${fence} ${oneLine(text)} ${fence}` : `\`${oneLine(text)}\``;
}

/** A code block does not wrap by itself. */
function block(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}text\n${text.replace(new RegExp(`(?=.{${WRAPPED_AT + 1}})(.{1,${WRAPPED_AT}}) `, 'g'), '$1\n')}\n${fence}`;
}

function fenceFor(text: string, least: number): string {
  return '`'.repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map(({ length }) => length + 1)));
}
