import type { SessionDetail, TimelineEntry } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Badge, Card, Empty, count, inWords } from '../../shared/elements.js';
import { StateBadge } from '../../shared/evidence.js';
import { ApprovalBadge, answerOf } from '../parts/approval-badge.js';
import { JobBadge, jobPage } from '../parts/lists.js';
import { Committed } from './review/outcome.js';

const DELIVERIES: Record<string, string> = {
  due: 'Not seen yet',
  shown: 'Shown to the agent',
  acknowledged: 'Acknowledged',
};

export function TimelineTab({ session: { timeline, omitted, instructions } }: { session: SessionDetail }): JSX.Element {
  const gaps = [
    omitted.calls > 0 && `${count(omitted.calls, 'earlier call')} no longer kept`,
    omitted.jobs > 0 && `${count(omitted.jobs, 'earlier job')} not listed`,
  ].filter(Boolean);
  return (
    <div class="split">
      <Card title="Newest first">
        {timeline.length === 0 && <Empty title="Nothing has happened yet" />}
        <ol class="list timeline">
          {timeline.map((entry) => {
            const at = new Date(entry.at);
            return (
              <li>
                <time dateTime={at.toISOString()} title={at.toLocaleString()}>
                  {at.toLocaleTimeString('en', { hour12: false })}
                </time>
                <Entry entry={entry} />
              </li>
            );
          })}
        </ol>
        {gaps.length > 0 && <p class="pad quiet small">{gaps.join(', ')}. The audit log has every change.</p>}
      </Card>
      <div class="first">
        <Card title="What was asked">
          <ol class="list">
            {instructions.map((text) => (
              <li class="prose">{text}</li>
            ))}
          </ol>
        </Card>
      </div>
    </div>
  );
}

function Entry({ entry }: { entry: TimelineEntry }): JSX.Element {
  switch (entry.type) {
    case 'call':
      return (
        <>
          <div class="grow" title={entry.actor}>
            {inWords(entry.tool)} <code class="quiet">{entry.subject}</code>
          </div>
          {entry.error_kind === 'approval_pending' ? (
            <Badge>Asked for approval</Badge>
          ) : (
            entry.error_kind && <Badge tone="bad">{inWords(entry.error_kind)}</Badge>
          )}
        </>
      );
    case 'approval':
      return (
        <>
          <div class="grow">
            <a class="whole" href={`approvals/${entry.approval.id}`}>
              {inWords(entry.approval.tool)} <code class="quiet">{entry.approval.summary}</code>
            </a>
            <div class="quiet small">{answerOf(entry.approval)}</div>
          </div>
          <ApprovalBadge of={entry.approval} />
        </>
      );
    case 'job':
      return (
        <>
          <a class="whole grow" href={jobPage(entry.job.id)}>
            <code>$ {entry.job.command}</code>
          </a>
          <JobBadge job={entry.job} />
        </>
      );
    case 'message':
      return (
        <div class="grow">
          <div class="quiet small">
            {[
              `${inWords(entry.kind)} from ${entry.actor ?? ''}${entry.by_person ? '' : "'s agent"}`,
              entry.resolved ? 'Resolved' : DELIVERIES[entry.delivery ?? ''],
            ]
              .filter(Boolean)
              .join(' · ')}
          </div>
          <p class="prose">{entry.text}</p>
        </div>
      );
    case 'revision':
      return (
        <>
          <div class="grow">
            {entry.revision.made_by ?? 'The agent'} made revision {entry.revision.number}
          </div>
          <StateBadge state={entry.revision.state} />
        </>
      );
    case 'decision':
      return (
        <>
          <div class="grow">
            {entry.actor} reviewed {entry.revision === undefined ? 'the work' : `revision ${entry.revision}`}
          </div>
          <Badge tone={entry.verdict === 'accepted' ? 'good' : 'warn'}>{inWords(entry.verdict)}</Badge>
        </>
      );
    case 'delivery':
      return (
        <>
          <div class="grow">
            {entry.actor} asked for delivery. {entry.delivery.commit && <Committed {...entry.delivery} />}{' '}
            {entry.delivery.url && (
              <a href={entry.delivery.url} rel="noreferrer">
                {entry.delivery.url}
              </a>
            )}
          </div>
          <Badge tone={entry.delivery.state === 'done' ? 'good' : 'warn'}>{inWords(entry.delivery.state)}</Badge>
        </>
      );
  }
}
