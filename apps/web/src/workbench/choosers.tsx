import type { WorkbenchState } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Badge, Empty, Time } from '../shared/elements.js';

interface Props {
  state: WorkbenchState;
  onChoose: (selector: string) => void;
}

export function Projects({ state, onChoose }: Props): JSX.Element {
  if (state.projects.length === 0)
    return <Empty title="No projects yet">Connect a runner, or ask a maintainer to add you to a project.</Empty>;
  return (
    <ul class="card list scrolls">
      {state.projects.map(({ id, project_ref, name, online, role }) => (
        <li key={project_ref} aria-current={project_ref === state.project_ref || undefined}>
          <div class="grow">
            <button class="plain" onClick={() => onChoose(project_ref)}>
              {name}
            </button>
            <div class="quiet small">
              {id} · {role}
            </div>
          </div>
          <Badge tone={online ? 'good' : undefined}>{online ? 'Online' : 'Offline'}</Badge>
        </li>
      ))}
    </ul>
  );
}

export function Sessions({
  state,
  onChoose,
  offset = 0,
  onPage,
}: Props & { offset?: number; onPage: (offset?: number) => void }): JSX.Element {
  const { sessions = [], next_offset: next } = state;
  if (sessions.length === 0)
    return <Empty title="No sessions yet">One begins when an agent starts work on this project.</Empty>;
  return (
    <>
      <ul class="card list scrolls">
        {sessions.map(({ session_id, title, closed, last_active_at }) => (
          <li key={session_id} aria-current={session_id === state.session_id || undefined}>
            <div class="grow">
              <button class="plain" onClick={() => onChoose(session_id)}>
                {title}
              </button>
              <div class="quiet small">
                <Time at={last_active_at} />
              </div>
            </div>
            {closed && <Badge>Closed</Badge>}
          </li>
        ))}
      </ul>
      {(offset > 0 || next !== undefined) && (
        <div class="row end">
          <button class="slim" disabled={offset === 0} onClick={() => onPage(0)}>
            Newest
          </button>
          <button class="slim" disabled={next === undefined} onClick={() => onPage(next)}>
            Older
          </button>
        </div>
      )}
    </>
  );
}
