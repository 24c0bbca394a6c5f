import type { Me, ProjectRow } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Loaded, useLive } from '../live.js';
import { NoProjects } from '../parts/connect-runner.js';
import { Heading, Presence } from '../parts/layout.js';

export function ProjectsPage({ me }: { me: Me }): JSX.Element {
  const item = ({ key, name, id, branch, role, online }: ProjectRow): JSX.Element => (
    <li key={key}>
      <div class="grow">
        <a class="whole" href={`projects/${key}`}>
          {name}
        </a>
        <div class="quiet small">{[id, branch && `worktree on ${branch}`, role].filter(Boolean).join(' · ')}</div>
      </div>
      <Presence online={online} />
    </li>
  );
  return (
    <>
      <Heading title="Projects" about="The folders that you and your agents can work in." />
      <Loaded from={useLive<ProjectRow[]>('console/projects')}>
        {(projects) => (projects.length > 0 ? <ul class="card list">{projects.map(item)}</ul> : <NoProjects me={me} />)}
      </Loaded>
    </>
  );
}
