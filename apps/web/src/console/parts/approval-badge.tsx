import type { AnsweredRow } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Badge, type Tone } from '../../shared/elements.js';

const STATUSES: Record<Exclude<AnsweredRow['status'], 'done'>, [Tone, string]> = {
  waiting: ['warn', 'Waiting'],
  deferred: ['warn', 'Waiting for the runner'],
  approved: ['info', 'Running'],
  denied: ['bad', 'Refused'],
  expired: [undefined, 'Expired'],
  interrupted: ['bad', 'Outcome unknown'],
};

export function ApprovalBadge({ of: { tool, status, has_failed } }: { of: AnsweredRow }): JSX.Element {
  const [good, bad] = tool === 'request_access' ? ['Granted', 'Not granted'] : ['Approved', 'Failed'];
  const [tone, word]: [Tone, string] =
    status !== 'done' ? STATUSES[status] : has_failed ? ['bad', bad] : ['good', good];
  return <Badge tone={tone}>{word}</Badge>;
}

/** Who answered, and why. Nothing while nobody has. */
export function answerOf({ status, answered_by, note }: AnsweredRow): string | undefined {
  if (!answered_by) return undefined;
  if (status === 'expired') return `Approved by ${answered_by}, but its runner stayed away, so it never ran.`;
  return `${status === 'denied' ? 'Refused' : 'Approved'} by ${answered_by}${note ? `: ${note}` : '.'}`;
}
