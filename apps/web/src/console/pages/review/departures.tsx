import type { DepartureView, SideBySideView } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Ask } from '../../../shared/actions.js';
import { PairedColumns } from '../../../shared/diff/code.js';
import { Badge, Card, Problem, count } from '../../../shared/elements.js';
import { Named } from '../../../shared/evidence.js';
import { route } from '../../api.js';
import { change, useOnce } from '../../live.js';
import type { Shown } from './shown.js';

/** So many files are open from the start. */
const OPENED = 5;

/** The changes to tests and checks that only a person can clear, each with its files before and after. */
export function Departures({ base, url, review: { cannot_accept }, revision }: Shown): JSX.Element {
  const { departures } = revision.evidence;
  return (
    <>
      {departures.map((departure) => {
        const { kind, subject, tests, test_count, paths, key, cleared_by, side_keys = [] } = departure;
        const more = test_count > tests.length ? [`and ${test_count - tests.length} more`] : [];
        const confirm = (
          <Ask
            label="This is intended"
            of={subject}
            class="slim"
            disabled={cannot_accept !== undefined}
            title="Confirm this change?"
            confirm="Confirm"
            act={() => change('POST', `${url}/clear`, { keys: [key] })}
          >
            <p>{meaningOf(departure)} The verdict will no longer wait for it, unless it changes again.</p>
          </Ask>
        );
        return (
          <Card
            key={key}
            title={kind === 'tests' ? `Changed tests: ${subject}` : `Changed check: ${subject}`}
            aside={cleared_by === undefined ? confirm : <Badge tone="good">Confirmed by {cleared_by}</Badge>}
          >
            {kind === 'tests' && (
              <div class="pad">
                <Named title="These no longer pass as they first stood" names={[...tests, ...more]} />
              </div>
            )}
            {paths.length === 0 && <p class="pad quiet">The cause is among the changes below.</p>}
            {paths.slice(0, side_keys.length).map((path, at) => (
              <SideBySide
                key={path}
                path={path}
                url={base + route`/side-by-side/${side_keys[at] ?? ''}`}
                startsOpen={at < OPENED && cleared_by === undefined}
              />
            ))}
            {paths.length > side_keys.length && (
              <p class="pad quiet">Also: {paths.slice(side_keys.length).join(', ')}</p>
            )}
          </Card>
        );
      })}
    </>
  );
}

function meaningOf({ kind, subject, test_count }: DepartureView): string {
  return kind === 'tests'
    ? `You confirm that what ${count(test_count, 'test')} expected is meant to change.`
    : `You confirm the change to ${subject}.`;
}

function SideBySide({ path, url, startsOpen }: { path: string; url: string; startsOpen: boolean }): JSX.Element {
  const [isOpen, setOpen] = useState(startsOpen);
  const { data: file, problem } = useOnce<SideBySideView>(isOpen ? url : undefined);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="pad">
        <code>{path}</code>
      </summary>
      <Problem of={problem} />
      {file && (
        <table class="diff paired" aria-label={`${path}, before and after`}>
          <PairedColumns />
          <thead>
            <tr>
              <th colSpan={2}>Before</th>
              <th colSpan={2}>After</th>
            </tr>
          </thead>
          <tbody>
            {file.rows.map(({ before, after }) => {
              const differs = before?.text !== after?.text;
              return (
                <tr>
                  <td class="number">{before?.line ?? (after ? '' : '⋯')}</td>
                  <td class={differs && before ? 'removed' : undefined}>{before?.text}</td>
                  <td class="number">{after?.line}</td>
                  <td class={differs && after ? 'added' : undefined}>{after?.text}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
      {file?.notice && <p class="pad quiet">{file.notice}</p>}
    </details>
  );
}
