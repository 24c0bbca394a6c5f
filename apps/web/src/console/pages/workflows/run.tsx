import type { RunBranch, RunDetail, WaitingCheckpoint } from '@farhand/view-models';
import { Fragment, type JSX } from 'preact';
import { useAction } from '../../../shared/actions.js';
import { Badge, Card, Empty, Exact, Notice, Problem, Time } from '../../../shared/elements.js';
import { StateBadge } from '../../../shared/evidence.js';
import { route } from '../../api.js';
import { Loaded, change, useLive } from '../../live.js';
import { Heading } from '../../parts/layout.js';
import { RunBadge } from '../../parts/lists.js';
import { Graph } from './graph.js';

export function RunPage({ id }: { id: string }): JSX.Element {
  return <Loaded from={useLive<RunDetail>(route`console/workflows/${id}`)}>{(run) => <Run {...run} />}</Loaded>;
}

function Run(run: RunDetail): JSX.Element {
  const { id, title, request, problem, checkpoint, graph, path, branches } = run;
  const names = new Map(graph.activities.map(({ id, name }) => [id, name]));
  return (
    <>
      <Heading title={title} about={<About {...run} />}>
        <RunBadge run={run} />
      </Heading>
      {request && <p>{request}</p>}
      {problem && <Notice tone="warn">{problem}</Notice>}
      {checkpoint && <Checkpoint key={checkpoint.ticket} runId={id} {...checkpoint} />}
      <div class="split">
        <Card title="Graph">
          <Graph {...graph} branches={branches} />
        </Card>
        <Card title="Path taken">
          {path.length === 0 && <Empty title="No activity has begun" />}
          <ol class="list">
            {path.map((stage, at) => (
              <li>
                <span class="quiet">{at + 1}</span>
                <span class="grow">{describeStage([stage].flat(), names)}</span>
              </li>
            ))}
          </ol>
        </Card>
      </div>
      {branches.length > 0 && (
        <Card title="Branches">
          <ul class="list">
            {branches.map((branch) => (
              <Branch key={branch.id} name={names.get(branch.activity)} {...branch} />
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}

/** A fan's branches run side by side, so they share one line. */
function describeStage(activities: string[], names: Map<string, string>): string {
  const counted = [...new Set(activities)].map((id) => {
    const count = activities.filter((other) => other === id).length;
    return (names.get(id) ?? id) + (count > 1 ? ` (${count} branches)` : '');
  });
  return counted.join(', ');
}

function Branch({ name, subject, returned, worktree, sessionId, verdict }: RunBranch & { name?: string }): JSX.Element {
  return (
    <li>
      <span class="grow">
        {name} <span class="quiet">{subject}</span>
      </span>
      {sessionId && <a href={`sessions/${sessionId}`}>session</a>}
      {verdict && <StateBadge state={verdict} />}
      {returned ? (
        <Badge>Returned</Badge>
      ) : (
        <Badge tone="info">{worktree && !sessionId ? 'Needs its worktree' : 'In flight'}</Badge>
      )}
    </li>
  );
}

function About({ workflowId, version, projectKey, sessionId, parentId, children, updatedAt }: RunDetail): JSX.Element {
  const links = [
    ...(projectKey ? [[`projects/${projectKey}`, 'project']] : []),
    ...(sessionId ? [[`sessions/${sessionId}`, 'session']] : []),
    ...(parentId ? [[`workflows/${parentId}`, 'parent run']] : []),
    ...children.map((child, at) => [`workflows/${child}`, `child run ${at + 1}`]),
  ];
  return (
    <>
      {workflowId} {version} ·{' '}
      {links.map(([href, label]) => (
        <Fragment key={href}>
          <a href={href}>{label}</a> ·{' '}
        </Fragment>
      ))}
      <Time at={updatedAt} />
    </>
  );
}

function Checkpoint(checkpoint: WaitingCheckpoint & { runId: string }): JSX.Element {
  const { runId, ticket, message, options, cannotAnswer, askedAt } = checkpoint;
  const { busy, problem, run } = useAction();
  const answer = (option: string): void =>
    run(() => change('POST', route`console/workflows/${runId}/answer`, { ticket, option }));
  return (
    <Card title="Checkpoint" aside={<Time at={askedAt} />}>
      <div class="pad stack">
        <p class="question">
          <Exact text={message} />
        </p>
        {cannotAnswer && <Notice>{cannotAnswer}</Notice>}
        <Problem of={problem} />
        {options.map(({ id, label, description }) => (
          <div class="row">
            <button disabled={busy || cannotAnswer !== undefined} onClick={() => answer(id)}>
              {label}
            </button>
            <span class="quiet">{description}</span>
          </div>
        ))}
      </div>
    </Card>
  );
}
