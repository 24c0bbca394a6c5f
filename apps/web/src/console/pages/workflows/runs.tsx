import type { RunSummary } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Card, Empty } from '../../../shared/elements.js';
import { Loaded, useLive } from '../../live.js';
import { Heading } from '../../parts/layout.js';
import { RunList } from '../../parts/lists.js';

export function RunsPage(): JSX.Element {
  return (
    <>
      <Heading title="Workflows" about="Runs in your projects. Those that wait for a person come first." />
      <Loaded from={useLive<RunSummary[]>('console/workflows')}>
        {(runs) => (
          <Card title="Latest runs">
            {runs.length > 0 ? (
              <RunList runs={runs} />
            ) : (
              <Empty title="No runs yet">
                Ask your agent to follow a workflow, such as <code>fix-bug</code>.
              </Empty>
            )}
          </Card>
        )}
      </Loaded>
    </>
  );
}
