import type { WorkbenchState } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Selection, usePolled } from '../host/host.js';
import { start } from '../host/start.js';
import { Empty, Problem } from '../shared/elements.js';
import { GoalList } from '../shared/goals.js';
import { Projects, Sessions } from './choosers.js';
import { Files } from './files.js';
import { Name } from './name.js';
import { AddToChat } from './references.js';
import { Work } from './work.js';

const TABS = ['Projects', 'Sessions', 'Files', 'Work', 'Goals'] as const;
type Tab = (typeof TABS)[number];

function Workbench(opened: Selection): JSX.Element {
  const [selection, select] = useState<Selection & { offset?: number }>(opened);
  const [tab, setTab] = useState<Tab>(opened.session_id ? 'Work' : opened.project ? 'Sessions' : 'Projects');
  const { data: state, problem, reload } = usePolled<WorkbenchState>('read_workbench_state', selection);
  if (!state)
    return problem ? (
      <Problem of={problem} retry={reload} />
    ) : (
      <p class="quiet" role="status">
        Loading…
      </p>
    );

  const project = state.projects.find(({ project_ref }) => project_ref === state.project_ref);
  const session = state.sessions?.find(({ session_id }) => session_id === state.session_id);
  const choose = (next: Selection, then: Tab): void => {
    select(next);
    setTab(then);
  };
  const body = (): JSX.Element => {
    if (tab === 'Projects') return <Projects state={state} onChoose={(ref) => choose({ project: ref }, 'Sessions')} />;
    if (tab === 'Goals') {
      if (!state.goals)
        return (
          <Empty title="Goals are not shared with this app">
            Connect it again, and allow it to read goals and tasks.
          </Empty>
        );
      return (
        <GoalList
          goals={state.goals}
          footer={({ summary }) => (
            <div>
              <AddToChat uri={`webcodex-resource://goal/${summary.goal_id}`} name={summary.title} />
            </div>
          )}
        />
      );
    }
    if (!project)
      return (
        <Empty title="Choose a project first">
          <button class="plain" onClick={() => setTab('Projects')}>
            See the projects
          </button>
        </Empty>
      );
    if (tab === 'Files') return <Files key={project.project_ref} project={project.project_ref} />;
    if (tab === 'Work')
      return <Work key={project.project_ref} state={state} project={project.project_ref} onSubmitted={reload} />;
    return (
      <Sessions
        state={state}
        offset={selection.offset}
        onPage={(offset) => select({ ...selection, offset })}
        onChoose={(session_id) => choose({ ...selection, session_id }, 'Work')}
      />
    );
  };
  return (
    <>
      <Name
        state={state}
        about={[project?.name ?? 'No project chosen', session?.title].filter(Boolean).join(' · ')}
        onSaved={reload}
      />
      <nav class="tabs" aria-label="Workbench">
        {TABS.map((name) => (
          <button aria-current={name === tab ? 'page' : undefined} onClick={() => setTab(name)}>
            {name}
          </button>
        ))}
      </nav>
      <Problem of={problem} retry={reload} />
      {body()}
    </>
  );
}

start(Workbench);
