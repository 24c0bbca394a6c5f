import type { SessionDetail, TimelineEntry } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Badge, Card, Empty, inWords } from '../../shared/elements.js';
import { JobBadge, jobPage } from '../parts/lists.js';

const DELIVERIES: Record<string, string> = {
  due: 'Not seen yet',
  shown: 'Shown to the agent',
  acknowledged: 'Acknowledged',
};

export function TimelineTab({ session: { timeline, instructions } }: { session: SessionDetail }): JSX.Element {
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
          {entry.error_kind && (
            <Badge tone={entry.error_kind === 'approval_pending' ? 'warn' : 'bad'}>{inWords(entry.error_kind)}</Badge>
          )}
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
    case 'decision':
      return (
        <>
          <div class="grow">
            {entry.actor} reviewed <code class="quiet">{entry.fingerprint.slice(0, 10)}</code>
          </div>
          <Badge tone={entry.verdict === 'accepted' ? 'good' : 'warn'}>{inWords(entry.verdict)}</Badge>
        </>
      );
  }
}
