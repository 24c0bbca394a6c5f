import type { ApprovalDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { FileDiff } from '../../shared/diff/file-diff.js';
import { Card, Notice, Time } from '../../shared/elements.js';
import { route } from '../api.js';
import { Loaded, useLive } from '../live.js';
import { AccessRequest } from '../parts/access-request.js';
import { Answer, Texts } from '../parts/answer.js';
import { ApprovalBadge } from '../parts/approval-badge.js';
import { Heading } from '../parts/layout.js';
import { jobPage } from '../parts/lists.js';

export function ApprovalPage({ id }: { id: string }): JSX.Element {
  return (
    <Loaded from={useLive<ApprovalDetail>(route`console/approvals/${id}`)}>
      {(approval) => <Approval {...approval} />}
    </Loaded>
  );
}

function Approval(approval: ApprovalDetail): JSX.Element {
  const { tool, user, project, session_id, created_at, access_request: request } = approval;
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
        <ApprovalBadge of={approval} />
      </Heading>
      {request ? <AccessRequest approval={approval} request={request} /> : <ParkedCall {...approval} />}
    </>
  );
}

function ParkedCall(approval: ApprovalDetail): JSX.Element {
  const { result, preview } = approval;
  const files = typeof preview === 'object' ? preview : [];
  const texts = <Texts of={[...leavesOf(approval.arguments), ...Object.entries(approval.background ?? {})]} />;
  return (
    <>
      {typeof preview === 'string' && (
        <Notice tone="warn">Its diff could not be worked out when it was sent. {preview}</Notice>
      )}
      {files.map(({ diff, notice, ...file }) => {
        const view = { sections: [{ path: file.path, text: diff || (notice ?? 'Its content stays as it is.') }] };
        return <FileDiff key={file.path} file={file} diff={view} load={() => Promise.resolve(view)} />;
      })}
      <Card title="The exact call">
        <div class="pad stack">
          {files.length > 0 && files.every(({ notice }) => !notice) ? (
            <details>
              <summary class="quiet small">
                Its arguments. The diff above is of the files as they were when it was sent.
              </summary>
              <div class="stack">{texts}</div>
            </details>
          ) : (
            texts
          )}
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
