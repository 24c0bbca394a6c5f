import type { GoalView, TaskView } from '@farhand/view-models';
import type { ComponentChildren, JSX } from 'preact';
import { Badge, Empty, inWords } from './elements.js';

const LIFECYCLES = { active: 'info', completed: 'good', cancelled: undefined } as const;
const STEPS = { completed: ['✓', 'good'], in_progress: ['●', 'info'], pending: ['○', ''] } as const;
const TASKS = { ready: undefined, active: 'info', succeeded: 'good', failed: 'bad' } as const;

export function GoalList({
  goals,
  footer,
}: {
  goals: GoalView[];
  footer?: (goal: GoalView) => ComponentChildren;
}): JSX.Element {
  if (goals.length === 0)
    return (
      <div class="card">
        <Empty title="No goals yet">Ask your agent to record one for work that will outlast a chat.</Empty>
      </div>
    );
  return (
    <>
      {goals.map((goal) => (
        <Goal key={goal.summary.goal_id} goal={goal} footer={footer?.(goal)} />
      ))}
    </>
  );
}

function Goal({ goal, footer }: { goal: GoalView; footer: ComponentChildren }): JSX.Element {
  const { summary, objective, steps, completion_conditions: conditions, checkpoints = [], terminal_reason } = goal;
  const done = steps.filter(({ status }) => status === 'completed').length;
  return (
    <section class="card" aria-label={summary.title}>
      <header>
        <h2 class="grow">{summary.title}</h2>
        {steps.length > 0 && (
          <progress value={done} max={steps.length} aria-label={`${done} of ${steps.length} steps`} />
        )}
        <Deletion on={summary.deleted_on} />
        <Badge tone={LIFECYCLES[summary.lifecycle]}>{inWords(summary.lifecycle)}</Badge>
      </header>
      <div class="pad stack tight">
        <p class="prose">{objective}</p>
        <ol>
          {steps.map(({ id, title, status }) => (
            <li key={id} class="step">
              <span class={`toned ${STEPS[status][1]}`} role="img" aria-label={inWords(status)}>
                {STEPS[status][0]}
              </span>
              {title}
            </li>
          ))}
        </ol>
        {conditions.length > 0 && <p class="quiet">Done when: {conditions.join(' · ')}</p>}
        {(terminal_reason ?? checkpoints[0]) && <p class="quiet prose">Latest: {terminal_reason ?? checkpoints[0]}</p>}
        {footer}
      </div>
    </section>
  );
}

export function TaskList({ tasks, logOf }: { tasks: TaskView[]; logOf?: (jobId: string) => string }): JSX.Element {
  if (tasks.length === 0)
    return <Empty title="No tasks yet">Work that is submitted from the Workbench shows here.</Empty>;
  return (
    <ul class="list">
      {tasks.map(({ task_id, title, state, deleted_on, attempt = {} }) => {
        const route = attempt.route === 'chat' ? 'In a chat' : attempt.provider_id;
        return (
          <li key={task_id}>
            <div class="grow">
              {logOf && attempt.job_id ? (
                <a class="whole" href={logOf(attempt.job_id)}>
                  {title}
                </a>
              ) : (
                title
              )}
              <div class="quiet small">
                {[route, attempt.terminal_result, attempt.terminal_reason].filter(Boolean).join(' · ')}
              </div>
            </div>
            <Deletion on={deleted_on} />
            <Badge tone={TASKS[state]}>{inWords(state)}</Badge>
          </li>
        );
      })}
    </ul>
  );
}

function Deletion({ on }: { on: string | undefined }): JSX.Element | null {
  return on === undefined ? null : <Badge tone="warn">Will be deleted on {on}</Badge>;
}
