import type { Me, ProjectDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Card, Empty } from '../../shared/elements.js';
import { route } from '../api.js';
import { Loaded, useLive } from '../live.js';
import { Heading, Presence } from '../parts/layout.js';
import { JobList, SessionList } from '../parts/lists.js';
import { Members } from '../parts/members.js';
import { Policy } from '../parts/policy.js';
import { Sandbox } from '../parts/sandbox.js';

export function ProjectPage({ projectKey, me }: { projectKey: string; me: Me }): JSX.Element {
  const [page, setPage] = useState(0);
  const show = (project: ProjectDetail): JSX.Element => {
    const { name, path, runner, online, sessions, has_more_sessions: hasMore, jobs } = project;
    const mayChange = project.role === 'maintainer' && !project.is_worktree;
    const pager = (page > 0 || hasMore) && (
      <>
        <button class="slim" disabled={page === 0} onClick={() => setPage(page - 1)}>
          Newer
        </button>
        <button class="slim" disabled={!hasMore} onClick={() => setPage(page + 1)}>
          Older
        </button>
      </>
    );
    return (
      <>
        <Heading
          title={name}
          about={
            <>
              <code>{path}</code> on {runner}
            </>
          }
        >
          <Presence online={online} />
        </Heading>
        <div class="split">
          <div class="stack">
            <Card title="Sessions" aside={pager}>
              {sessions.length > 0 ? (
                <SessionList sessions={sessions} />
              ) : (
                <Empty title="No sessions yet">
                  Ask an agent to work on <code>{project.id}</code>.
                </Empty>
              )}
            </Card>
            {jobs.length > 0 && (
              <Card title="Latest jobs">
                <JobList jobs={jobs} />
              </Card>
            )}
          </div>
          <div class="stack">
            <Policy project={project} mayChange={mayChange} />
            <Sandbox project={project} />
            {me.has_account && <Members base={route`account/projects/${project.ref}/members`} mayChange={mayChange} />}
          </div>
        </div>
      </>
    );
  };
  return <Loaded from={useLive<ProjectDetail>(route`console/projects/${projectKey}?page=${page}`)}>{show}</Loaded>;
}
