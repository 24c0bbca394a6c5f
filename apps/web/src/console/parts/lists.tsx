import type { ApprovalRow, JobRow, RunSummary, SessionRow } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Badge, Time, type Tone, inWords } from '../../shared/elements.js';

const JOB_TONES: Record<string, Tone> = {
  running: 'info',
  completed: 'good',
  failed: 'bad',
  timed_out: 'bad',
  lost: 'bad',
  recovering: 'warn',
};

export const jobPage = (id: string): string => `jobs/${id}`;

export function JobBadge({ job: { status, exit_code } }: { job: JobRow }): JSX.Element {
  return (
    <Badge tone={JOB_TONES[status]}>{status === 'failed' && exit_code ? `Exit ${exit_code}` : inWords(status)}</Badge>
  );
}

export function JobList({ jobs }: { jobs: JobRow[] }): JSX.Element {
  return (
    <ul class="list">
      {jobs.map((job) => (
        <li key={job.id}>
          <div class="grow">
            <a class="whole" href={jobPage(job.id)}>
              <code>{job.command}</code>
            </a>
            <div class="quiet small">
              {job.project.name} · <Time at={job.created_at} />
            </div>
          </div>
          <JobBadge job={job} />
        </li>
      ))}
    </ul>
  );
}

export function SessionList<Row extends SessionRow>({
  sessions,
  aside,
}: {
  sessions: Row[];
  aside?: (row: Row) => JSX.Element;
}): JSX.Element {
  return (
    <ul class="list">
      {sessions.map((row) => (
        <li key={row.id}>
          <div class="grow">
            <a class="whole" href={`sessions/${row.id}`}>
              {row.title}
            </a>
            <div class="quiet small">
              {row.project.name} · {row.owner} · <Time at={row.last_active_at} />
              {row.closed && aside && ' · closed'}
              {row.closes_at ? (
                <>
                  {' '}
                  · closes <Time at={row.closes_at} />
                </>
              ) : (
                row.deleted_at && (
                  <>
                    {' '}
                    · deleted <Time at={row.deleted_at} />
                  </>
                )
              )}
            </div>
          </div>
          {aside?.(row) ?? (row.closed && <Badge>Closed</Badge>)}
        </li>
      ))}
    </ul>
  );
}

export function RunBadge({ run: { status, waitsForPerson } }: { run: RunSummary }): JSX.Element {
  if (status === 'completed') return <Badge tone="good">Completed</Badge>;
  if (status === 'stopped') return <Badge>Stopped</Badge>;
  if (status === 'abandoned') return <Badge>Session closed</Badge>;
  if (waitsForPerson) return <Badge tone="warn">Waits for a person</Badge>;
  return <Badge tone="info">{status === 'blocked' ? 'Asks in the chat' : 'Active'}</Badge>;
}

export function RunList({ runs }: { runs: RunSummary[] }): JSX.Element {
  return (
    <ul class="list">
      {runs.map((run) => (
        <li key={run.id}>
          <div class="grow">
            <a class="whole" href={`workflows/${run.id}`}>
              {run.workflowId}
              {run.request && `: ${run.request.slice(0, 200)}`}
            </a>
            <div class="quiet small">
              {run.currentActivity && `at ${run.currentActivity} · `}
              <Time at={run.updatedAt} />
            </div>
          </div>
          <RunBadge run={run} />
        </li>
      ))}
    </ul>
  );
}

export function ApprovalList({ approvals }: { approvals: ApprovalRow[] }): JSX.Element {
  return (
    <ul class="list">
      {approvals.map(({ id, tool, summary, project, user, expires_at }) => (
        <li key={id}>
          <div class="grow">
            <a class="whole" href={`approvals/${id}`}>
              <code>{summary || tool}</code>
            </a>
            <div class="quiet small">
              {tool} · {project.name} · {user}'s agent · expires <Time at={expires_at} />
            </div>
          </div>
          <Badge tone="warn">Waiting</Badge>
        </li>
      ))}
    </ul>
  );
}
