import type { JSX } from 'preact';
import { Card, Empty, Notice, count, inWords } from '../../../shared/elements.js';
import { route } from '../../api.js';
import { Loaded, useOnce } from '../../live.js';
import { Heading, Presence } from '../../parts/layout.js';
import { Paged } from '../../parts/paged.js';

const LISTED = 8;

interface Amount {
  name: string;
  bytes: number;
}

interface ServerStorage {
  bytes: number;
  spare_bytes: number;
  tables: Amount[];
  session_days: number | null;
  audit_days: number | null;
}

interface RunnerStorage {
  bytes: number;
  free_bytes: number;
  is_partial: boolean;
  parts: Amount[];
  projects: Amount[];
  warnings: string[];
  deleted: string[];
}

interface Runner {
  id: string;
  client_id: string;
  owner: string;
  online: boolean;
}

export function StoragePage({ selected }: { selected: string | undefined }): JSX.Element {
  const choice = (id: string | undefined, name: string, about: string, aside?: JSX.Element): JSX.Element => (
    <li key={id} aria-current={id === selected || undefined}>
      <div class="grow">
        <a class="whole" href={id ? `admin/storage/${id}` : 'admin/storage'}>
          {name}
        </a>
        <div class="quiet small">{about}</div>
      </div>
      {aside}
    </li>
  );
  return (
    <>
      <Heading title="Storage" about="What uses the disk, and what is about to go. Reload to measure again." />
      <div class="split">
        <div class="stack">{selected ? <RunnerUsage id={selected} /> : <ServerUsage />}</div>
        <Card title="Where">
          <Paged<Runner> route="admin/runners">
            {(runners) => (
              <ul class="list">
                {choice(undefined, 'The database', 'On the server')}
                {runners.map(({ id, client_id, owner, online }) =>
                  choice(id, client_id, `${owner}'s runner`, <Presence online={online} />),
                )}
              </ul>
            )}
          </Paged>
        </Card>
      </div>
    </>
  );
}

function ServerUsage(): JSX.Element {
  const term = (days: number | null): string => (days === null ? 'for ever' : `for ${count(days, 'day')}`);
  return (
    <Loaded from={useOnce<ServerStorage>('admin/storage')}>
      {({ bytes, spare_bytes, tables, session_days, audit_days }) => (
        <>
          <Notice>
            Unused sessions, with their revisions, and ended goals and tasks are kept {term(session_days)}. The audit is
            kept {term(audit_days)}. <code>FARHAND_SESSION_RETENTION_DAYS</code> and{' '}
            <code>FARHAND_AUDIT_RETENTION_DAYS</code> set these, and 0 is for ever.
          </Notice>
          <Amounts
            title="Database"
            about={spare_bytes > 0 ? `${size(bytes)}, of which ${size(spare_bytes)} is free for new rows` : size(bytes)}
            amounts={tables.map(({ name, bytes }) => ({ name: inWords(name).replace(/^Oauth/, 'OAuth'), bytes }))}
          />
        </>
      )}
    </Loaded>
  );
}

function RunnerUsage({ id }: { id: string }): JSX.Element {
  return (
    <Loaded from={useOnce<RunnerStorage>(route`admin/runners/${id}/storage`)}>
      {({ bytes, free_bytes, is_partial, parts, projects, warnings, deleted }) => (
        <>
          {warnings.map((text) => (
            <Notice tone="warn">{text}</Notice>
          ))}
          <Amounts
            title="By kind"
            about={`${is_partial ? 'More than ' : ''}${size(bytes)} used, ${size(free_bytes)} free`}
            amounts={parts}
          />
          <Amounts title="By project" amounts={projects} />
          {deleted.length > 0 && (
            <Card title="Lately deleted">
              <ul class="list">
                {deleted.map((text) => (
                  <li>{text}</li>
                ))}
              </ul>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

function Amounts({ title, about, amounts }: { title: string; about?: string; amounts: Amount[] }): JSX.Element {
  const sum = (some: Amount[]): number => some.reduce((total, { bytes }) => total + bytes, 0);
  const rest = amounts.slice(LISTED);
  const shown =
    rest.length > 3 ? [...amounts.slice(0, LISTED), { name: `${rest.length} others`, bytes: sum(rest) }] : amounts;
  return (
    <Card title={title} aside={about && <span class="quiet">{about}</span>}>
      {shown.length === 0 && <Empty title="Nothing yet" />}
      <ul class="list">
        {shown.map(({ name, bytes }) => (
          <li key={name}>
            <div class="grow">{name}</div>
            <span class="nowrap">{size(bytes)}</span>
            <progress value={bytes} max={sum(amounts)} aria-label={`Share of ${name}`} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

function size(bytes: number): string {
  const [kB, MB, GB] = [bytes / 1024, bytes / 1024 ** 2, bytes / 1024 ** 3];
  return GB >= 1 ? `${GB.toFixed(1)} GB` : MB >= 1 ? `${Math.round(MB)} MB` : `${Math.ceil(kB)} kB`;
}
