import type { GoalView, GoalsPage as Goals } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Card } from '../../shared/elements.js';
import { GoalList, TaskList } from '../../shared/goals.js';
import { Loaded, useLive } from '../live.js';
import { Heading } from '../parts/layout.js';
import { jobPage } from '../parts/lists.js';

export function GoalsPage(): JSX.Element {
  const sessionLinks = ({ correlations }: GoalView): JSX.Element | false => {
    const sessions = correlations.filter(({ kind }) => kind === 'workflow_session');
    return (
      sessions.length > 0 && (
        <p class="row">
          {sessions.map(({ id }, at) => (
            <a href={`sessions/${id}`}>Session {at + 1}</a>
          ))}
        </p>
      )
    );
  };
  return (
    <>
      <Heading title="Goals" about="Work that outlasts a chat. Only you and your agents see these." />
      <Loaded from={useLive<Goals>('console/goals')}>
        {({ goals, tasks }) => (
          <div class="split">
            <div class="stack">
              <GoalList goals={goals} footer={sessionLinks} />
            </div>
            <Card title="Tasks">
              <TaskList tasks={tasks} logOf={jobPage} />
            </Card>
          </div>
        )}
      </Loaded>
    </>
  );
}
