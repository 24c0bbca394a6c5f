import type { SessionDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Badge, Card, Time } from '../../shared/elements.js';
import { route } from '../api.js';
import { Loaded, useLive } from '../live.js';
import { Heading } from '../parts/layout.js';
import { ApprovalList, RunList } from '../parts/lists.js';
import { ReviewTab } from './review/review.js';
import { TimelineTab } from './timeline.js';

export function SessionPage({ id, tab }: { id: string; tab: string | undefined }): JSX.Element {
  const isTimeline = tab === 'timeline';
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
        <nav class="tabs" aria-label="Session">
          <a href={`sessions/${id}`} aria-current={isTimeline ? undefined : 'page'}>
            Review
          </a>
          <a href={`sessions/${id}/timeline`} aria-current={isTimeline ? 'page' : undefined}>
            Timeline
          </a>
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
        {isTimeline ? <TimelineTab session={session} /> : <ReviewTab id={id} />}
      </>
    );
  };
  return <Loaded from={useLive<SessionDetail>(route`console/sessions/${id}`)}>{show}</Loaded>;
}
