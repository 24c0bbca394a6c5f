import type { ApprovalDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Ask, useAction } from '../../shared/actions.js';
import { Badge, Card, Exact, Field, Notice, Problem, Time, type Tone } from '../../shared/elements.js';
import { route } from '../api.js';
import { Loaded, change, useLive } from '../live.js';
import { Heading } from '../parts/layout.js';
import { jobPage } from '../parts/lists.js';

const STATUSES: Record<ApprovalDetail['status'], [Tone, string]> = {
  waiting: ['warn', 'Waiting'],
  approved: ['info', 'Running'],
  done: ['good', 'Approved'],
  denied: ['bad', 'Refused'],
  expired: [undefined, 'Expired'],
  interrupted: ['bad', 'Outcome unknown'],
};

export function ApprovalPage({ id }: { id: string }): JSX.Element {
  return (
    <Loaded from={useLive<ApprovalDetail>(route`console/approvals/${id}`)}>
      {(approval) => <Approval {...approval} />}
    </Loaded>
  );
}

function Approval(approval: ApprovalDetail): JSX.Element {
  const { tool, user, project, session_id, status, created_at, answered_by, note, result } = approval;
  const [tone, word] = STATUSES[status];
  const about = (
    <>
      <a href={`projects/${project.key}`}>{project.name}</a> ·{' '}
      {session_id && (
        <>
          <a href={`sessions/${session_id}/timeline`}>session</a> ·{' '}
        </>
      )}
      <Time at={created_at} />
    </>
  );
  return (
    <>
      <Heading title={`${user}'s agent asks to call ${tool}`} about={about}>
        <Badge tone={tone}>{word}</Badge>
      </Heading>
      <Card title="The exact call">
        <div class="pad stack">
          {[...leavesOf(approval.arguments), ...Object.entries(approval.background ?? {})].map(([name, text]) => (
            <div class="field">
              <span class="quiet small">
                <Exact text={name} />
              </span>
              <pre class="block">
                <Exact text={text} />
              </pre>
            </div>
          ))}
          {status === 'waiting' && <Answer {...approval} />}
          {answered_by && (
            <p class="quiet">
              {status === 'denied' ? 'Refused' : 'Approved'} by {answered_by}
              {note ? `: ${note}` : '.'}
            </p>
          )}
        </div>
      </Card>
      {result && (
        <Card title="Result" aside={result.job_id && <a href={jobPage(result.job_id)}>Open the log</a>}>
          <pre class="pad">{result.text}</pre>
        </Card>
      )}
    </>
  );
}

function Answer({ id, cannot_approve, cannot_deny, expires_at }: ApprovalDetail): JSX.Element {
  const { busy, problem, run } = useAction();
  const base = route`console/approvals/${id}`;
  return (
    <>
      {cannot_approve && <Notice>{cannot_approve}</Notice>}
      <Problem of={problem} />
      <div class="row">
        <button
          class="primary"
          disabled={busy || !!cannot_approve}
          onClick={() => run(() => change('POST', `${base}/approve`))}
        >
          Approve and run
        </button>
        <Ask
          label="Refuse"
          disabled={!!cannot_deny}
          title="Refuse this call"
          act={(fields) => change('POST', `${base}/deny`, { note: fields.text('note') || undefined })}
        >
          <Field label="Tell the agent why (optional)">
            <input name="note" maxLength={1000} />
          </Field>
        </Ask>
        <span class="quiet small">
          Expires <Time at={expires_at} />
        </span>
      </div>
    </>
  );
}

/** Every value under its path, so that a script reads as a script and not as escaped JSON. */
function leavesOf(args: Record<string, unknown>): [string, string][] {
  const walk = (value: unknown, path: string): [string, string][] => {
    if (typeof value === 'string') return [[path, value]];
    const inner = typeof value === 'object' && value !== null ? Object.entries(value) : [];
    const isWords = Array.isArray(value) && value.every((item) => typeof item !== 'object');
    return inner.length === 0 || isWords
      ? [[path, JSON.stringify(value)]]
      : inner.flatMap(([name, item]) => walk(item, `${path}.${name}`));
  };
  // The heading already names the project and the session.
  const { project, session_id, idempotency_key, _wc, ...own } = args;
  return Object.entries(own).flatMap(([name, value]) => walk(value, name));
}
