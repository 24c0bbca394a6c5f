import type { Me, Overview } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Card, Empty } from '../../shared/elements.js';
import { StateBadge } from '../../shared/evidence.js';
import { route } from '../api.js';
import { type Live, Loaded } from '../live.js';
import { NoProjects } from '../parts/connect-runner.js';
import { Heading } from '../parts/layout.js';
import { ApprovalList, JobList, RunList, SessionList } from '../parts/lists.js';
import { Dismiss } from './review/judgement.js';

export function InboxPage({ me, overview }: { me: Me; overview: Live<Overview> }): JSX.Element {
  return (
    <>
      <Heading title="Inbox" about="What waits for a person, and what agents are doing." />
      <Loaded from={overview}>
        {(data) =>
          data.has_projects || countWaiting(data) > 0 ? (
            <Inbox {...data} mcpUrl={`${me.url}/mcp`} />
          ) : (
            <NoProjects me={me} />
          )
        }
      </Loaded>
    </>
  );
}

export function countWaiting({ approvals, checkpoints, reviews }: Overview): number {
  return approvals.length + checkpoints.length + reviews.length;
}

function Inbox({ mcpUrl, ...overview }: Overview & { mcpUrl: string }): JSX.Element {
  const { approvals, checkpoints, reviews, jobs, sessions } = overview;
  return (
    <>
      {approvals.length > 0 && (
        <Card title="Calls to approve">
          <ApprovalList approvals={approvals} />
        </Card>
      )}
      {checkpoints.length > 0 && (
        <Card title="Checkpoints to answer">
          <RunList runs={checkpoints} />
        </Card>
      )}
      {reviews.length > 0 && (
        <Card title="Work to review">
          <SessionList
            sessions={reviews}
            aside={({ id, title, revision }) => (
              <>
                <StateBadge state={revision.state} />
                <Dismiss url={route`console/sessions/${id}/revisions/${revision.number}`} of={title} />
              </>
            )}
          />
        </Card>
      )}
      {countWaiting(overview) === 0 && (
        <div class="card">
          <Empty title="Nothing waits for you">Calls to approve, checkpoints and finished work appear here.</Empty>
        </div>
      )}
      {jobs.length > 0 && (
        <Card title="Running now">
          <JobList jobs={jobs} />
        </Card>
      )}
      <Card title="Recent sessions">
        {sessions.length > 0 ? (
          <SessionList sessions={sessions} />
        ) : (
          <Empty title="No sessions yet">
            Add <code>{mcpUrl}</code> to ChatGPT, Claude or your editor, and ask it to work on a project.
          </Empty>
        )}
      </Card>
    </>
  );
}
