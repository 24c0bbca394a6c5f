import type { JSX, TargetedSubmitEvent } from 'preact';
import { useState } from 'preact/hooks';
import { fieldsOf } from '../../../shared/actions.js';
import { Badge, Empty, Time, inWords } from '../../../shared/elements.js';
import { serverUrl } from '../../api.js';
import { Heading, Table } from '../../parts/layout.js';
import { Paged } from '../../parts/paged.js';

type Entry = { id: number; at: string; action: string; outcome: 'ok' | 'failed' | 'denied' | 'pending' } & Record<
  'actor' | 'address' | 'error_kind' | 'project' | 'target' | 'detail',
  string | null
>;

const FILTERS = ['actor', 'action', 'project', 'outcome'];
const TONES = { ok: undefined, failed: 'warn', denied: 'bad', pending: 'info' } as const;

export function AuditPage(): JSX.Element {
  const [query, setQuery] = useState('');
  const filter = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const fields = fieldsOf(event.currentTarget);
    setQuery(
      new URLSearchParams(FILTERS.map((name) => [name, fields.text(name)]).filter(([, value]) => value)).toString(),
    );
  };
  return (
    <>
      <Heading title="Audit" about="Every change and every refusal, newest first.">
        <a class="button" href={serverUrl(`api/admin/audit/export?${query}`)}>
          Export CSV
        </a>
      </Heading>
      <form class="row" onSubmit={filter}>
        <input name="actor" aria-label="User" placeholder="User" size={12} />
        <input name="action" aria-label="Action" placeholder="Action" size={16} />
        <input name="project" aria-label="Project id" placeholder="Project id" size={18} />
        <select name="outcome" aria-label="Outcome">
          <option value="">Any outcome</option>
          {Object.keys(TONES).map((name) => (
            <option>{name}</option>
          ))}
        </select>
        <button>Filter</button>
      </form>
      <div class="card">
        <Paged<Entry> key={query} route={`admin/audit?${query}`}>
          {(entries) => (
            <Table
              rows={entries}
              idOf={({ id }) => id}
              empty={
                <Empty title="No entries match">
                  Filters match whole values, such as <code>tool.run_shell</code>.
                </Empty>
              }
              columns={{
                When: ({ at }) => <Time at={at} />,
                Who: ({ actor, address }) => <span title={address ?? undefined}>{actor ?? address}</span>,
                Action: ({ action }) => action,
                About: ({ project, target, detail }) =>
                  (project ?? target ?? detail) && (
                    <code class="quiet">{[project, target, detail].filter(Boolean).join(' · ')}</code>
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
