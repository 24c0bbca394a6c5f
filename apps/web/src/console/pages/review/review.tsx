import type { Review, RevisionDetail, RevisionFiles } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Card, Exact, Notice, Time } from '../../../shared/elements.js';
import { route } from '../../api.js';
import { Loaded, useLive, useOnce } from '../../live.js';
import { useStored } from '../../stored.js';
import { CommentList } from './comments.js';
import { Departures } from './departures.js';
import { FileBrowser } from './file-browser.js';
import { Judgement } from './judgement.js';
import { LiveTab } from './live-work.js';
import { Outcome } from './outcome.js';
import { Proof } from './proof.js';
import { Screenshots } from './screenshots.js';
import type { Shown } from './shown.js';

type OfSession = Omit<Shown, 'url' | 'revision'>;

export function ReviewTab({ id, title }: { id: string; title: string }): JSX.Element {
  const base = route`console/sessions/${id}`;
  return (
    <Loaded from={useLive<Review>(`${base}/review`)}>
      {(review) =>
        review.revisions[0] ? (
          <Revisions {...{ base, review, title }} session={id} latest={review.revisions[0].number} />
        ) : (
          <LiveTab id={id} />
        )
      }
    </Loaded>
  );
}

/** A new revision never takes the place of the one that is being read. */
function Revisions({ latest, ...session }: OfSession & { latest: number }): JSX.Element {
  const { base, review } = session;
  const [number, setNumber] = useState(latest);
  const [read, setRead] = useStored<number[]>(`read ${base}`, []);
  useEffect(() => setRead([...new Set([...read, number])]), [number]);
  const known = review.revisions.map((one) => one.number);
  const source = review.revisions.find((one) => one.number === number)?.fingerprint;
  const last = review.revisions.find(
    (one) => one.number < number && (read.includes(one.number) || one.number === review.last_judged),
  );
  const lastRead = last?.fingerprint === source ? undefined : last?.number;
  const chooser = (
    <select
      aria-label="Revision"
      value={number}
      onChange={({ currentTarget }) => setNumber(Number(currentTarget.value))}
    >
      {known.map((one) => (
        <option value={one}>Revision {one}</option>
      ))}
    </select>
  );
  return (
    <>
      {latest > number && (
        <Notice
          tone="warn"
          action={
            <button class="slim" onClick={() => setNumber(latest)}>
              Show the latest
            </button>
          }
        >
          There is a later revision, number {latest}.
        </Notice>
      )}
      <Revision key={number} {...session} {...{ number, lastRead, chooser }} />
    </>
  );
}

interface Props extends OfSession {
  number: number;
  lastRead?: number;
  chooser: JSX.Element;
}

function Revision({ number, lastRead, chooser, ...session }: Props): JSX.Element {
  const { base, review } = session;
  const url = `${base}/revisions/${number}`;
  const [since, setSince] = useState(lastRead);
  const all = useOnce<RevisionFiles>(`${url}/files`);
  const changed = useOnce<RevisionFiles>(since === undefined ? undefined : `${url}/files?since=${since}`);
  const earlier = review.revisions.filter((one) => one.number < number);
  const comparer = earlier.length > 0 && (
    <select
      aria-label="Compared with"
      value={since ?? ''}
      onChange={({ currentTarget }) => setSince(Number(currentTarget.value) || undefined)}
    >
      <option value="">All changes</option>
      {earlier.map((one) => (
        <option value={one.number}>Since revision {one.number}</option>
      ))}
    </select>
  );
  const show = (revision: RevisionDetail): JSX.Element => {
    const shown = { ...session, url, revision };
    const { summary, made_by, created_at, evidence } = revision;
    return (
      <>
        <div class="row">
          {chooser}
          <span class="fill quiet nowrap">
            {made_by === undefined ? 'Finished' : `Made by ${made_by}`} <Time at={created_at} />
          </span>
          {all.data && <Judgement {...shown} files={all.data} />}
        </div>
        <Outcome {...shown} />
        <div class="halves">
          <div class="stack">
            <Card title="What the agent says" aside={<span class="quiet small">Its own claim</span>}>
              {summary ? (
                <p class="pad prose">
                  <Exact text={summary} />
                </p>
              ) : (
                <p class="pad quiet">It gave no summary.</p>
              )}
            </Card>
            <CommentList {...shown} />
          </div>
          <Proof title="Evidence" evidence={evidence} />
        </div>
        <Departures {...shown} />
        <Screenshots {...shown} />
        {since !== undefined && (
          <Notice
            action={
              <button class="slim" onClick={() => setSince(undefined)}>
                Show all changes
              </button>
            }
          >
            This is only what has changed since revision {since}.
          </Notice>
        )}
        <Loaded from={since === undefined ? all : changed}>
          {(files) => <FileBrowser key={since} {...shown} {...{ files, since, comparer }} />}
        </Loaded>
      </>
    );
  };
  return <Loaded from={useLive<RevisionDetail>(url)}>{show}</Loaded>;
}
