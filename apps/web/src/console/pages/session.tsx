import type { SessionDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Badge, Card, Notice, Time } from '../../shared/elements.js';
import { route } from '../api.js';
import { Loaded, useLive } from '../live.js';
import { Heading } from '../parts/layout.js';
import { ApprovalList, RunList } from '../parts/lists.js';
import { LiveTab } from './review/live-work.js';
import { ReviewTab } from './review/review.js';
import { TimelineTab } from './timeline.js';

const TABS = { '': 'Review', live: 'Live', timeline: 'Timeline' };

export function SessionPage({ id, tab = '' }: { id: string; tab: string | undefined }): JSX.Element {
  const show = (session: SessionDetail): JSX.Element => {
    const { title, project, owner, closed, last_active_at, approvals, runs } = session;
    return (
      <>
        <Heading
          title={title}
          about={
            <>
              <a href={`projects/${project.key}`}>{project.name}</a> · {owner}'s agent · active{' '}
              <Time at={last_active_at} />
            </>
          }
        >
          {closed && <Badge>Closed</Badge>}
        </Heading>
        <Expiry {...session} />
        <nav class="tabs" aria-label="Session">
          {Object.entries(TABS).map(([name, label]) => (
            <a href={['sessions', id, name].filter(Boolean).join('/')} aria-current={name === tab ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        {approvals.length > 0 && (
          <Card title="Calls to approve">
            <ApprovalList approvals={approvals} />
          </Card>
        )}
        {runs.length > 0 && (
          <Card title="Workflow">
            <RunList runs={runs} />
          </Card>
        )}
        {tab === 'timeline' ? (
          <TimelineTab session={session} />
        ) : tab === 'live' ? (
          <LiveTab id={id} />
        ) : (
          <ReviewTab id={id} title={title} />
        )}
      </>
    );
  };
  return <Loaded from={useLive<SessionDetail>(route`console/sessions/${id}`)}>{show}</Loaded>;
}

function Expiry({ closes_at, deleted_at }: SessionDetail): JSX.Element | null {
  if (!closes_at && !deleted_at) return null;
  return (
    <Notice tone="warn">
      Nobody has used this session for long.
      {closes_at && (
        <>
          {' '}
          It closes <Time at={closes_at} />, and its changes can then no longer be undone.
        </>
      )}
      {deleted_at && (
        <>
          {' '}
          It is deleted <Time at={deleted_at} />, with its revisions.
        </>
      )}
      {closes_at
        ? ' To keep it, review its work or send it a message.'
        : ' To keep it longer, accept its work or request changes.'}
    </Notice>
  );
}
