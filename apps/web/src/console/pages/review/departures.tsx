import type { DepartureView, Review, SideBySideView } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Ask } from '../../../shared/actions.js';
import { Badge, Card, Problem, count } from '../../../shared/elements.js';
import { Named } from '../../../shared/evidence.js';
import { api, route } from '../../api.js';
import { change } from '../../live.js';

/** So many files are open from the start. */
const OPENED = 5;

interface Props {
  base: string;
  review: Review;
  isOutdated: boolean;
}

/** The changes to tests and checks that only a person can clear, each with its files before and after. */
export function Departures({ base, review: { result, cannot_accept }, isOutdated }: Props): JSX.Element {
  const { departures, fingerprint = '' } = result;
  const urlOf = (path: string): string => base + route`/side-by-side?fingerprint=${fingerprint}&path=${path}`;
  return (
    <>
      {departures.map((departure) => {
        const { kind, subject, tests, test_count, paths, key, cleared_by } = departure;
        const more = test_count > tests.length ? [`and ${test_count - tests.length} more`] : [];
        const confirm = (
          <Ask
            label="This is intended"
            of={subject}
            class="slim"
            disabled={isOutdated || !!cannot_accept}
            title="Confirm this change?"
            confirm="Confirm"
            act={() => change('POST', `${base}/clear`, { fingerprint, keys: [key] })}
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
            {paths.map((path, at) => (
              <SideBySide
                key={path}
                path={path}
                url={urlOf(path)}
                startsOpen={at < OPENED && cleared_by === undefined}
              />
            ))}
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
  const [file, setFile] = useState<SideBySideView>();
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    if (isOpen) api<SideBySideView>('GET', url).then(setFile, (error: unknown) => setProblem((error as Error).message));
  }, [isOpen, url]);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="pad">
        <code>{path}</code>
      </summary>
      <Problem of={problem} />
      {file && (
        <table class="diff paired" aria-label={`${path}, before and after`}>
          <colgroup>
            <col class="gutter" />
            <col />
            <col class="gutter" />
            <col />
          </colgroup>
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
