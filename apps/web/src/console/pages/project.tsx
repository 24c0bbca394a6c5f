import type { Me, PolicyView, ProjectDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useAction } from '../../shared/actions.js';
import { Card, Empty, Field, Notice, Problem } from '../../shared/elements.js';
import { route } from '../api.js';
import { Loaded, change, useLive } from '../live.js';
import { Heading, Presence } from '../parts/layout.js';
import { JobList, SessionList } from '../parts/lists.js';
import { Members } from '../parts/members.js';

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
            {me.has_account && <Members base={route`account/projects/${project.ref}/members`} mayChange={mayChange} />}
          </div>
        </div>
      </>
    );
  };
  return <Loaded from={useLive<ProjectDetail>(route`console/projects/${projectKey}?page=${page}`)}>{show}</Loaded>;
}

function Policy({ project, mayChange }: { project: ProjectDetail; mayChange: boolean }): JSX.Element {
  const { key, policy, policy_in_force: inForce, sandboxed } = project;
  const { problem, run } = useAction();
  const set = (changes: Partial<PolicyView>): void =>
    run(() => change('PATCH', route`console/projects/${key}/policy`, changes));
  const rule = (label: string, name: 'edits' | 'commands'): JSX.Element => (
    <Field label={label}>
      <select value={policy[name]} onChange={({ currentTarget }) => set({ [name]: currentTarget.value })}>
        <option value="auto">Allow</option>
        <option value="ask">Ask a person each time</option>
        <option value="deny">Refuse</option>
      </select>
    </Field>
  );
  return (
    <Card title="What agents may do">
      <fieldset class="pad stack" disabled={!mayChange}>
        {rule('Edit files', 'edits')}
        {rule('Run commands and checks', 'commands')}
        <label class="choice">
          <input
            type="checkbox"
            checked={policy.second_person}
            onChange={({ currentTarget }) => set({ second_person: currentTarget.checked })}
          />
          <span>
            Require a second person<span class="quiet"> to approve calls and accept work</span>
          </span>
        </label>
        <Problem of={problem} />
        {JSON.stringify(policy) !== JSON.stringify(inForce) && (
          <Notice>A project whose folder overlaps this one has a stricter policy, which applies here too.</Notice>
        )}
        {!sandboxed && inForce.commands !== 'deny' && (
          <Notice tone="warn">
            This runner has no sandbox. A command can do anything that its account can, edits included.
          </Notice>
        )}
      </fieldset>
    </Card>
  );
}
