import type { ChangedFileView, ChangesView, DiffView, LiveWork, Undone } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Ask, useAction } from '../../../shared/actions.js';
import { ChangeTotals, FileDiff } from '../../../shared/diff/file-diff.js';
import { Empty, Notice, Problem, count } from '../../../shared/elements.js';
import { api, route } from '../../api.js';
import { Loaded, change, useLive } from '../../live.js';
import { go } from '../../location.js';
import { Proof } from './proof.js';

/** The folder as it is now. Nothing is judged here, so it may change under the reader's eyes. */
export function LiveTab({ id }: { id: string }): JSX.Element {
  const base = route`console/sessions/${id}`;
  const [caveat, setCaveat] = useState<string>();
  const { busy, problem, run } = useAction();
  const makeRevision = (): void =>
    run(async () => {
      await change('POST', `${base}/revisions`);
      go(`sessions/${id}`);
    });
  const show = (work: LiveWork): JSX.Element => {
    const { result, may_act } = work;
    const isNew = Boolean(result.changes?.total) || result.secrets !== undefined;
    return (
      <>
        <Notice
          action={
            may_act &&
            isNew && (
              <button class="slim" disabled={busy} onClick={makeRevision}>
                Make a revision
              </button>
            )
          }
        >
          <strong>Live.</strong> This is the folder as it is now, whoever wrote to it. Only a revision can be accepted.
        </Notice>
        <Problem of={problem} />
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
        {result.changes ? (
          <div class="split">
            <Files base={base} work={work} changes={result.changes} onUndone={setCaveat} />
            <div class="stack first">
              <Proof title="Evidence, live" evidence={result} />
            </div>
          </div>
        ) : (
          <div class="card">
            <Empty title="The folder cannot be seen">{result.unavailable}</Empty>
          </div>
        )}
      </>
    );
  };
  return <Loaded from={useLive<LiveWork>(`${base}/live`, 1000)}>{show}</Loaded>;
}

interface FilesProps {
  base: string;
  work: LiveWork;
  changes: ChangesView;
  /** With what the person should know, if the file is not simply back as it was. */
  onUndone: (caveat: string | undefined) => void;
}

function Files({ base, work: { result, diff, may_act: mayUndo }, changes, onUndone }: FilesProps): JSX.Element {
  const { fingerprint = '' } = result;
  if (changes.total === 0)
    return (
      <div class="card">
        <Empty title="No changes">The source is as it was when the session began.</Empty>
      </div>
    );

  const load = (path: string): Promise<DiffView> =>
    api('GET', base + route`/diff?fingerprint=${fingerprint}&path=${path}`);
  const undo = async ({ path, from }: ChangedFileView): Promise<void> => {
    const undone = await change<Undone>('POST', `${base}/undo`, {
      paths: from === undefined ? [path] : [path, from],
    });
    if (undone.reverted.length > 0) onUndone(caveatOf(path, undone));
    else
      throw new Error(
        `It was not undone: ${undone.not_undone?.[0]?.reason ?? 'the session has not changed it'}. Change it in the folder yourself.`,
      );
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
