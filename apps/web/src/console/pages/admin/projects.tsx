import type { JSX } from 'preact';
import { Badge, Card, Empty } from '../../../shared/elements.js';
import { route } from '../../api.js';
import { Heading } from '../../parts/layout.js';
import { Members } from '../../parts/members.js';
import { Paged } from '../../parts/paged.js';

interface Project {
  key: string;
  id: string;
  name: string;
  owner: string;
  status: string;
  worktree_of: string | null;
}

export function AllProjectsPage({ selected }: { selected: string | undefined }): JSX.Element {
  const item = ({ key, id, name, owner, status }: Project): JSX.Element => (
    <li key={key} aria-current={key === selected || undefined}>
      <div class="grow">
        <a class="whole" href={`admin/members/${key}`}>
          {name}
        </a>
        <div class="quiet small">
          {id} · {owner}
        </div>
      </div>
      {status !== 'active' && <Badge>{status}</Badge>}
    </li>
  );
  return (
    <>
      <Heading title="Members" about="Who may work in each project. Being an admin gives no role by itself." />
      <div class="split">
        <Card title="All projects">
          <Paged<Project> route="admin/projects">
            {(projects) =>
              projects.length > 0 ? (
                <ul class="list">{projects.filter(({ worktree_of }) => worktree_of === null).map(item)}</ul>
              ) : (
                <Empty title="No projects">They appear when a runner connects.</Empty>
              )
            }
          </Paged>
        </Card>
        <div class="first">
          {selected ? (
            <Members base={route`admin/projects/${selected}/members`} mayChange />
          ) : (
            <div class="card">
              <Empty title="Choose a project" />
            </div>
          )}
        </div>
      </div>
    </>
  );
}
