import type { ChangedFileView, DiffView, Review, Undone } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Ask } from '../../../shared/actions.js';
import { ChangeTotals, FileDiff } from '../../../shared/diff/file-diff.js';
import { Card, Empty, Notice, count } from '../../../shared/elements.js';
import { Checks, Outputs } from '../../../shared/evidence.js';
import { api, route } from '../../api.js';
import { Loaded, change, useLive } from '../../live.js';
import { jobPage } from '../../parts/lists.js';
import { Departures } from './departures.js';
import { Verdict } from './verdict.js';

export function ReviewTab({ id }: { id: string }): JSX.Element {
  const base = route`console/sessions/${id}`;
  return (
    <Loaded from={useLive<Review>(`${base}/review`, 1000)}>
      {(latest) => <HeldStill base={base} latest={latest} />}
    </Loaded>
  );
}

/** A diff never changes under its reader's eyes, or they could accept what they have not seen. */
function HeldStill({ base, latest }: { base: string; latest: Review }): JSX.Element {
  const shown = useRef(latest);
  const [dismissed, dismiss] = useState<Review>();
  const [caveat, setCaveat] = useState<string>();
  const { fingerprint, changes } = shown.current.result;
  if (shown.current === dismissed || !changes?.total || fingerprint === latest.result.fingerprint)
    shown.current = latest;
  const review = shown.current;
  const showLatest = (): void => dismiss(shown.current);
  const { result } = review;
  return (
    <>
      {review !== latest && (
        <Notice
          tone="warn"
          action={
            <button class="slim" onClick={showLatest}>
              Show the latest
            </button>
          }
        >
          {latest.result.unavailable ?? 'The source has changed since this diff was shown.'}
        </Notice>
      )}
      {result.unavailable && (
        <Notice tone="warn">
          {result.unavailable} {result.sealed && 'These are the changes as they were sealed at the last finish.'}
        </Notice>
      )}
      {caveat && (
        <Notice
          tone="warn"
          action={
            <button class="slim" onClick={() => setCaveat(undefined)}>
              Dismiss
            </button>
          }
        >
          {caveat}
        </Notice>
      )}
      <div class="split">
        <div class="stack">
          <Departures base={base} review={review} isOutdated={review !== latest} />
          <Files
            base={base}
            review={review}
            mayUndo={review.may_act && review === latest && !!result.changes}
            onUndone={(said) => {
              setCaveat(said);
              showLatest();
            }}
          />
        </div>
        <div class="stack first">
          <Verdict base={base} review={review} isOutdated={review !== latest} />
          <Card title="Checks">
            <Checks checks={result.checks} logOf={jobPage} />
          </Card>
          {result.task_outputs && (
            <Card title="Outputs">
              <Outputs of={result.task_outputs} />
            </Card>
          )}
        </div>
      </div>
    </>
  );
}

interface FilesProps {
  base: string;
  review: Review;
  mayUndo: boolean;
  /** With what the person should know, if the file is not simply back as it was. */
  onUndone: (caveat: string | undefined) => void;
}

function Files({ base, review: { result, diff }, mayUndo, onUndone }: FilesProps): JSX.Element {
  const sealed = result.changes ? undefined : result.sealed;
  const { changes, fingerprint = '' } = sealed ?? result;
  if (!changes)
    return (
      <div class="card">
        <Empty title="No diff to show">It needs the runner, and the snapshot from the start of the session.</Empty>
      </div>
    );
  if (changes.total === 0)
    return (
      <div class="card">
        <Empty title="No changes">The source is as it was when the session began.</Empty>
      </div>
    );

  const load = (path: string): Promise<DiffView> =>
    api(
      'GET',
      base + route`/diff?fingerprint=${fingerprint}&path=${path}` + (sealed ? route`&sealed_id=${sealed.id}` : ''),
    );
  const undo = async ({ path, from }: ChangedFileView): Promise<void> => {
    const undone = await change<Undone>('POST', `${base}/undo`, {
      paths: from === undefined ? [path] : [path, from],
    });
    if (undone.reverted.length > 0) onUndone(caveatOf(path, undone));
    else throw new Error(`It was not undone: ${undone.not_undone?.[0]?.reason ?? 'the session has not changed it'}.`);
  };
  return (
    <div class="stack">
      <div class="row quiet">
        <span class="grow">
          <ChangeTotals of={changes} />
        </span>
        <span class="small">
          Source <code>{fingerprint.slice(0, 10)}</code>
        </span>
      </div>
      {diff.caveat && <Notice tone="warn">{diff.caveat}</Notice>}
      {changes.files.map((file) => (
        <FileDiff
          key={`${fingerprint} ${file.path}`}
          {...{ file, diff, load }}
          action={
            mayUndo && (
              <Ask label="Undo" of={file.path} class="slim" title="Undo this file?" act={() => undo(file)}>
                <p>
                  What the session's edits and commands did to <code>{file.path}</code> is reverted on the runner's
                  disk, and the agent is told. Other people's changes to it stay.
                </p>
              </Ask>
            )
          }
        />
      ))}
      {changes.total > changes.files.length && (
        <Notice tone="warn">
          {count(changes.total - changes.files.length, 'more changed file')} cannot be listed here.
        </Notice>
      )}
    </div>
  );
}

function caveatOf(file: string, { reverted, not_undone = [], warnings = [] }: Undone): string | undefined {
  const left = not_undone.map(({ path, reason }) => `${path}: ${reason}`);
  const sentences = [
    ...(left.length > 0 ? [`${file} was undone only in part. What stays is ${left.join('; ')}.`] : []),
    ...reverted.filter(({ action }) => action === 'merged').map(({ path }) => `${path} keeps someone else's changes.`),
    ...warnings,
  ];
  return sentences.join(' ') || undefined;
}
