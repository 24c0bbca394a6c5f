import type { ApprovalDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Badge, Card, Time, type Tone } from '../../shared/elements.js';
import { route } from '../api.js';
import { Loaded, useLive } from '../live.js';
import { AccessRequest } from '../parts/access-request.js';
import { Answer, Texts } from '../parts/answer.js';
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
  const { tool, user, project, session_id, status, created_at, result, access_request: request } = approval;
  const granting: [Tone, string] = result?.success ? ['good', 'Granted'] : ['bad', 'Not granted'];
  const [tone, word] = request && status === 'done' ? granting : STATUSES[status];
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
      <Heading title={`${user}'s agent asks ${request ? 'to widen the sandbox' : `to call ${tool}`}`} about={about}>
        <Badge tone={tone}>{word}</Badge>
      </Heading>
      {request ? <AccessRequest approval={approval} request={request} /> : <ParkedCall {...approval} />}
    </>
  );
}

function ParkedCall(approval: ApprovalDetail): JSX.Element {
  const { result } = approval;
  return (
    <>
      <Card title="The exact call">
        <div class="pad stack">
          <Texts of={[...leavesOf(approval.arguments), ...Object.entries(approval.background ?? {})]} />
          <Answer approval={approval} choices={[{ label: 'Approve and run', verb: 'approve' }]} />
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
