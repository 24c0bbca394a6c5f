import type { EvidenceView } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Card } from '../../../shared/elements.js';
import { Checks, Findings, Named, Objections, Outputs, StateBadge } from '../../../shared/evidence.js';
import { jobPage } from '../../parts/lists.js';

export function Proof({ title, evidence }: { title: string; evidence: EvidenceView }): JSX.Element {
  const { acceptance, secrets, notes, checks, task_outputs } = evidence;
  return (
    <Card title={title} aside={<StateBadge state={acceptance.state} />}>
      <div class="pad stack tight">
        <Objections result={evidence} />
        <Findings result={evidence} />
        {secrets && <Secrets {...secrets} />}
        {notes.length > 0 && (
          <details class="quiet small">
            <summary>Details</summary>
            {notes.map((note) => (
              <p>{note}</p>
            ))}
          </details>
        )}
      </div>
      {checks.length > 0 && <Checks checks={checks} logOf={jobPage} />}
      {task_outputs && <Outputs of={task_outputs} />}
    </Card>
  );
}

export function Secrets({ places, total }: { places: string[]; total: number }): JSX.Element {
  return (
    <Named
      title="What looks like a secret"
      names={total > places.length ? [...places, `and ${total - places.length} more`] : places}
    />
  );
}
