import type { RevisionFiles } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Ask, type Fields } from '../../../shared/actions.js';
import { Badge, Exact, Field, Notice, count } from '../../../shared/elements.js';
import { objections } from '../../../shared/evidence.js';
import { change } from '../../live.js';
import { Secrets } from './proof.js';
import { AUTHORS, type Shown, isDoubtful } from './shown.js';

export function Judgement({ url, review, revision, files }: Shown & { files: RevisionFiles }): JSX.Element {
  const { may_act, cannot_accept, is_in_inbox } = review;
  const { evidence, decision, comments } = revision;
  const drafts = comments.filter(({ status }) => status === 'draft').length;
  const accept = (fields: Fields): Promise<void> =>
    change('POST', `${url}/accept`, {
      left_out: files.files.flatMap((_, at) => (fields.text(`file ${at}`) === 'out' ? at : [])),
      holds_no_secret: fields.text('no_secret') !== '',
    });
  const withDrafts = drafts > 0 && <p>This also sends your {count(drafts, 'comment')}.</p>;
  return (
    <div class="row">
      {is_in_inbox && may_act && <Dismiss url={url} />}
      <Ask
        label={drafts > 0 ? `Request changes (${drafts})` : 'Request changes'}
        disabled={!may_act}
        title="Request changes"
        confirm="Send"
        act={(fields) => change('POST', `${url}/request-changes`, { message: fields.text('message') })}
      >
        <Field label="What should change?">
          <textarea name="message" required={drafts === 0} maxLength={8000} />
        </Field>
        {withDrafts}
        <p class="quiet">The agent sees this with its next call in the session, or in its handoff if that is closed.</p>
      </Ask>
      {decision?.verdict !== 'accepted' && (
        <Ask
          label="Accept"
          class="primary"
          disabled={cannot_accept !== undefined}
          title={`Accept revision ${revision.number}?`}
          act={accept}
        >
          {objections(evidence).length > 0 && (
            <Notice tone="warn">It is not proven. {objections(evidence).join(' ')}</Notice>
          )}
          <FileChoice files={files} />
          {evidence.secrets && (
            <>
              <Secrets {...evidence.secrets} />
              <label class="choice">
                <input type="checkbox" name="no_secret" />
                <span>I have looked at these in the folder, and none is a real secret.</span>
              </label>
            </>
          )}
          {withDrafts}
        </Ask>
      )}
    </div>
  );
}

export function Dismiss({ url, of }: { url: string; of?: string }): JSX.Element {
  return (
    <Ask
      label="Dismiss"
      of={of}
      class={of ? 'slim above' : undefined}
      title="Dismiss this work?"
      act={() => change('POST', `${url}/dismiss`)}
    >
      <p>It leaves everyone's inbox until the agent finishes again. Nothing is deleted, and the agent is not told.</p>
    </Ask>
  );
}

/** A file that may not be the session's own has no answer until the person gives one. */
function FileChoice({ files: { files, total } }: { files: RevisionFiles }): JSX.Element {
  const [answers, setAnswers] = useState(() =>
    files.map((file): string | undefined => (isDoubtful(file) ? undefined : 'in')),
  );
  const doubtful = files.filter(isDoubtful).length;
  const answerAll = (answer: string): void =>
    setAnswers(files.map((file, at) => (isDoubtful(file) ? answer : answers[at])));
  const list = (areDoubtful: boolean): JSX.Element => (
    <div class="stack tight choices">
      {files.map(
        (file, at) =>
          isDoubtful(file) === areDoubtful && (
            <div class="row" role="radiogroup" aria-label={file.path}>
              <code class="grow">
                <Exact text={file.path} />
              </code>
              {Object.entries({ in: 'Include', out: 'Leave out' }).map(([value, label]) => (
                <label class="choice">
                  <input
                    type="radio"
                    name={`file ${at}`}
                    value={value}
                    required
                    checked={answers[at] === value}
                    onChange={() => setAnswers(answers.with(at, value))}
                  />
                  {label}
                </label>
              ))}
              {areDoubtful && file.author && <Badge tone="warn">{AUTHORS[file.author]}</Badge>}
            </div>
          ),
      )}
    </div>
  );
  return (
    <>
      {doubtful > 0 && (
        <>
          <p>Someone else may have written {count(doubtful, 'file')}. Choose what belongs to this work.</p>
          {list(true)}
        </>
      )}
      {doubtful > 1 && (
        <div class="row">
          <button type="button" class="slim" onClick={() => answerAll('in')}>
            Include these
          </button>
          <button type="button" class="slim" onClick={() => answerAll('out')}>
            Leave these out
          </button>
        </div>
      )}
      {files.length > doubtful && (
        <details>
          <summary>{count(files.length - doubtful, 'file')} of the session's own</summary>
          {list(false)}
        </details>
      )}
      {total > files.length && (
        <Notice tone="warn">It also includes {count(total - files.length, 'file')} that cannot be listed.</Notice>
      )}
    </>
  );
}
