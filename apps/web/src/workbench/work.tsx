import type { WorkbenchState } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { app } from '../host/host.js';
import { useAction } from '../shared/actions.js';
import { Card, Empty, Field, Notice, Problem } from '../shared/elements.js';
import { TaskList } from '../shared/goals.js';
import { IN_CHAT, Submission } from './submission.js';

interface Props {
  state: WorkbenchState;
  project: string;
  onSubmitted: () => void;
}

export function Work(props: Props): JSX.Element {
  const { todos, tasks } = props.state;
  return (
    <>
      {todos && (
        <Card title="Open todos">
          {todos.length === 0 && <Empty title="This session has none" />}
          <ul class="list">
            {todos.map(({ message_id, message }) => (
              <li key={message_id} class="prose">
                {message}
              </li>
            ))}
          </ul>
        </Card>
      )}
      {tasks ? (
        <Card title="New work">
          <NewWork {...props} />
        </Card>
      ) : (
        <Notice>To submit work, connect this app again and allow it to manage goals and tasks.</Notice>
      )}
      {!!tasks?.length && (
        <Card title="Tasks">
          <div class="scrolls">
            <TaskList tasks={tasks} />
          </div>
        </Card>
      )}
    </>
  );
}

function NewWork({ state: { providers = [], agents = [], goals = [] }, project, onSubmitted }: Props): JSX.Element {
  const routes = [...(app.getHostCapabilities()?.message ? [{ id: IN_CHAT, name: 'This chat' }] : []), ...providers];
  const [draft, setDraft] = useState<Partial<Record<'instruction' | 'route' | 'goal' | 'agent', string>>>({});
  const submission = useRef<Submission>();
  const { busy, problem, run } = useAction();
  if (!routes[0])
    return (
      <Empty title="Nowhere to send work">
        This host takes no messages from apps, and the runner has no coding agent set up.
      </Empty>
    );

  const { instruction = '', route = routes[0].id, goal = '', agent = agents[0]?.agent_id } = draft;
  const isUnsettled = submission.current?.isSettled === false && !busy;
  const bind = (name: keyof typeof draft, value = ''): { value: string; onInput: (event: Event) => void } => ({
    value,
    onInput: ({ currentTarget }) =>
      setDraft((last) => ({ ...last, [name]: (currentTarget as HTMLInputElement).value })),
  });
  const submit = async (): Promise<void> => {
    const title = /^.{1,100}/u.exec(instruction.trim())?.[0] ?? '';
    if (submission.current?.isSettled !== false)
      submission.current = new Submission({
        project,
        title,
        instruction,
        route,
        agentId: agent,
        goal_id: goal || undefined,
      });
    await submission.current.send().finally(onSubmitted);
    setDraft({ ...draft, instruction: '' });
  };
  const startOver = (): void => {
    submission.current = undefined;
    run(() => Promise.resolve());
  };
  const active = goals.filter(({ summary }) => summary.lifecycle === 'active');
  return (
    <div class="pad stack">
      <fieldset class="stack" disabled={busy || isUnsettled}>
        <Field label="What should be done?">
          <textarea {...bind('instruction', instruction)} />
        </Field>
        <div class="pair">
          <Field label="Run it in">
            <select {...bind('route', route)}>
              {routes.map(({ id, name }) => (
                <option value={id}>{name}</option>
              ))}
            </select>
          </Field>
          {agents.length > 1 && (
            <Field label="Agent">
              <select {...bind('agent', agent)}>
                {agents.map(({ agent_id, display_name }) => (
                  <option value={agent_id}>{display_name}</option>
                ))}
              </select>
            </Field>
          )}
          {active.length > 0 && (
            <Field label="Goal">
              <select {...bind('goal', goal)}>
                <option value="">None</option>
                {active.map(({ summary }) => (
                  <option value={summary.goal_id}>{summary.title}</option>
                ))}
              </select>
            </Field>
          )}
        </div>
      </fieldset>
      <Problem of={problem} />
      <div class="row">
        <button class="primary" disabled={busy || !instruction.trim()} onClick={() => run(submit)}>
          {isUnsettled ? 'Try again' : 'Submit'}
        </button>
        {isUnsettled && (
          <>
            <button onClick={startOver}>Start over</button>
            <span class="quiet small">Trying again never runs it twice.</span>
          </>
        )}
      </div>
    </div>
  );
}
