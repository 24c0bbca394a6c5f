import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type Fields, fieldsOf } from '../../../shared/actions.js';
import { Badge, Empty, Field, Time, inWords } from '../../../shared/elements.js';
import { serverUrl } from '../../api.js';
import { useLive } from '../../live.js';
import { Heading, Table } from '../../parts/layout.js';
import { Paged } from '../../parts/paged.js';

type Entry = { id: number; at: string; action: string; outcome: 'ok' | 'failed' | 'denied' | 'pending' } & Record<
  'actor' | 'address' | 'error_kind' | 'project' | 'target' | 'detail',
  string | null
>;

const TONES = { ok: undefined, failed: 'warn', denied: 'bad', pending: 'info' } as const;
const TYPING_MS = 250;

/** The first moment of a day in the reader's own zone, or of one so many days after it. */
function startOf(day: string, later = 0): string {
  if (day === '') return '';
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + later);
  return date.toISOString();
}

function queryOf(fields: Fields): string {
  const filters = [
    ...['actor', 'action', 'project', 'target', 'outcome'].map((name) => [name, fields.text(name)]),
    ['since', startOf(fields.text('from'))],
    ['until', startOf(fields.text('to'), 1)],
  ];
  return new URLSearchParams(filters.filter(([, value]) => value)).toString();
}

function Filters({ onChanged }: { onChanged: (query: string) => void }): JSX.Element {
  const actions = useLive<{ actions: string[] }>('admin/audit/actions', 10_000).data?.actions ?? [];
  const choice = (name: string, options: string[]): JSX.Element => (
    <select name={name}>
      <option value="">Any</option>
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
  return (
    <form
      class="filters"
      aria-label="Filters"
      onInput={({ currentTarget }) => onChanged(queryOf(fieldsOf(currentTarget)))}
    >
      <Field label="User">
        <input name="actor" maxLength={80} autocapitalize="none" />
      </Field>
      <Field label="Action">{choice('action', actions)}</Field>
      <Field label="Project id">
        <input name="project" maxLength={160} autocapitalize="none" />
      </Field>
      <Field label="Target">
        <input name="target" maxLength={500} autocapitalize="none" />
      </Field>
      <Field label="Outcome">{choice('outcome', Object.keys(TONES))}</Field>
      <Field label="From">
        <input name="from" type="date" max="2999-12-31" />
      </Field>
      <Field label="To">
        <input name="to" type="date" max="2999-12-31" />
      </Field>
    </form>
  );
}

export function AuditPage(): JSX.Element {
  // The export follows the fields at once, and the list when the typing pauses.
  const [typed, setTyped] = useState('');
  const [query, setQuery] = useState('');
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <>
      <Heading title="Audit" about="Every change and every refusal, newest first.">
        <a class="button" href={serverUrl(`api/admin/audit/export?${typed}`)}>
          Export CSV
        </a>
      </Heading>
      <Filters onChanged={setTyped} />
      <div class="card">
        <Paged<Entry> key={query} route={`admin/audit?${query}`}>
          {(entries) => (
            <Table
              rows={entries}
              idOf={({ id }) => id}
              empty={<Empty title="No entries match">A user, a project and a target must be given whole.</Empty>}
              columns={{
                When: ({ at }) => <Time at={at} />,
                Who: ({ actor, address }) => <span title={address ?? undefined}>{actor ?? address}</span>,
                Action: ({ action }) => action,
                Target: ({ target, project, detail }) =>
                  (target ?? project ?? detail) && (
                    <div>
                      {target && <code>{target}</code>}
                      {project && <div class="quiet small">in {project}</div>}
                      {detail && <div class="quiet small">{detail}</div>}
                    </div>
                  ),
                Outcome: ({ outcome, error_kind }) => (
                  <Badge tone={TONES[outcome]}>{error_kind ? inWords(error_kind) : 'OK'}</Badge>
                ),
              }}
            />
          )}
        </Paged>
      </div>
    </>
  );
}
