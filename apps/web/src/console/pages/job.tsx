import type { JobOutput, ProjectRow } from '@farhand/view-models';
import type { JSX, TargetedEvent } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Ask, messageOf } from '../../shared/actions.js';
import { Notice, Time } from '../../shared/elements.js';
import { Unreachable, Withheld, api, pause, route, serverUrl } from '../api.js';
import { type Live, Loaded, change, useLive } from '../live.js';
import { Heading } from '../parts/layout.js';
import { JobBadge } from '../parts/lists.js';
import { type Piece, appended } from './transcript.js';

type Followed = Omit<JobOutput, 'pieces'> & { pieces: Piece[] };

function useFollowed(id: string): Live<Followed> {
  const [state, setState] = useState<Live<Followed>>({});
  // A job that is over or silent is not asked for again, unless its project leaves the person's list.
  const projects = useLive<ProjectRow[]>('console/projects', 1000).data;
  const isUnlisted = Boolean(state.data && projects?.every(({ key }) => key !== state.data?.job.project.key));
  useEffect(() => {
    const page = { isOpen: true };
    const show = (next: Live<Followed>): void => setState((last) => (page.isOpen ? next : last));
    void (async () => {
      let data: Followed | undefined;
      while (page.isOpen && !(data?.job.is_finished && !data.unavailable)) {
        if (data) await pause(data.unavailable ? 3000 : 100);
        const from = data ? `?stdout=${data.position.stdout}&stderr=${data.position.stderr}` : '';
        try {
          const output = await api<JobOutput>('GET', route`console/jobs/${id}` + from);
          data = { ...output, command: output.command ?? data?.command, pieces: appended(data?.pieces ?? [], output) };
          show({ data });
        } catch (error) {
          show({ data: error instanceof Withheld ? undefined : data, problem: messageOf(error) });
          if (!(error instanceof Unreachable)) return;
          await pause(2000);
        }
      }
    })();
    return () => void (page.isOpen = false);
  }, [id, isUnlisted]);
  return state;
}

export function JobPage({ id }: { id: string }): JSX.Element {
  return <Loaded from={useFollowed(id)}>{(followed) => <Job {...followed} />}</Loaded>;
}

function Job({ job, command = job.command, pieces, may_stop, unavailable, position }: Followed): JSX.Element {
  const log = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) log.current?.scrollTo(0, log.current.scrollHeight);
  }, [pieces]);
  const noteScroll = ({ currentTarget: box }: TargetedEvent<HTMLElement>): void => {
    isAtEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < 24;
  };
  const took = job.started_at && job.ended_at && ` · took ${((job.ended_at - job.started_at) / 1000).toFixed(1)} s`;
  const about = (
    <>
      <a href={`projects/${job.project.key}`}>{job.project.name}</a> ·{' '}
      {job.session_id && (
        <>
          <a href={`sessions/${job.session_id}/timeline`}>session</a> ·{' '}
        </>
      )}
      <Time at={job.created_at} />
      {took}
    </>
  );
  return (
    <>
      <Heading title="Job" about={about}>
        <JobBadge job={job} />
        {may_stop && !job.is_finished && (
          <Ask
            label="Stop"
            class="danger"
            title="Stop this job?"
            act={() => change('POST', `console/jobs/${job.id}/stop`)}
          >
            <p>The command and everything that it started are ended.</p>
          </Ask>
        )}
      </Heading>
      {(unavailable ?? job.problem) && <Notice tone="warn">{unavailable ?? job.problem}</Notice>}
      <section class="card">
        <header class="log-header">
          <code class="grow">{command}</code>
          {(['stdout', 'stderr'] as const).map(
            (stream) =>
              position[stream] > 0 && (
                <a
                  class="button slim"
                  aria-label={`Download ${stream}`}
                  href={serverUrl(`api/console/jobs/${job.id}/log?stream=${stream}`)}
                >
                  ↓ {stream}
                </a>
              ),
          )}
        </header>
        <pre class="log" role="log" aria-label="Output" tabIndex={0} ref={log} onScroll={noteScroll}>
          {pieces.map(({ id, stream, text }) => (
            <span key={id} class={stream}>
              {text}
            </span>
          ))}
          {pieces.length === 0 && !unavailable && (
            <span class="quiet">{job.is_finished ? 'It printed nothing.' : 'No output yet…'}</span>
          )}
        </pre>
      </section>
    </>
  );
}
