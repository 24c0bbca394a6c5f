import type { CommentPlace, CommentView } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useAction } from '../../../shared/actions.js';
import type { Annotator, Side } from '../../../shared/diff/code.js';
import { Badge, Card, Exact, Field, type Parent, Problem } from '../../../shared/elements.js';
import { route } from '../../api.js';
import { change } from '../../live.js';
import type { Shown } from './shown.js';

const QUOTE_LENGTH = 400;
const STATUSES = { draft: 'Draft', sent: 'Sent', seen: 'Seen by the agent' };

/** Every comment up to this revision, with whether the work has since touched its lines. */
export function CommentList({ base, revision: { comments, number } }: Shown): JSX.Element | null {
  if (comments.length === 0) return null;
  return (
    <Card title="Comments">
      {comments.map((comment) => (
        <Remark key={comment.id} base={base} comment={comment}>
          <div class="small">
            <code>
              <Exact text={comment.path} />:{linesOf(comment)}
            </code>
            {comment.revision !== number && <span class="quiet"> in revision {comment.revision}</span>}
          </div>
          <pre class="block quiet">
            <Exact text={comment.quote} />
          </pre>
        </Remark>
      ))}
    </Card>
  );
}

function Remark({ base, comment, children }: Parent & { base: string; comment: CommentView }): JSX.Element {
  const { id, author, text, status, answers, is_touched } = comment;
  const { problem, run } = useAction();
  return (
    <article class="comment">
      <div class="row">
        <strong class="grow">{author}</strong>
        {is_touched !== undefined && (
          <Badge tone={is_touched ? 'info' : 'warn'}>{is_touched ? 'Lines changed' : 'Lines unchanged'}</Badge>
        )}
        {answers.length === 0 && <Badge>{STATUSES[status]}</Badge>}
        {status === 'draft' && (
          <button class="slim" onClick={() => run(() => change('DELETE', base + route`/comments/${id}`))}>
            Discard
          </button>
        )}
      </div>
      {children}
      <p class="prose">{text}</p>
      {answers.map((answer) => (
        <p class="prose answer">
          <span class="quiet">The agent: </span>
          <Exact text={answer} />
        </p>
      ))}
      <Problem of={problem} />
    </article>
  );
}

/** A click on a line's number begins a comment, and one on another makes it a range. `sides` can be commented on. */
export function useAnnotator({ base, url, review, revision }: Shown, path: string, sides: Side[]): Annotator {
  const [place, setPlace] = useState<CommentPlace & { anchor: number }>();
  // The form moves as the range does, and what was typed moves with it.
  const typed = useRef('');
  const own = revision.comments.filter(
    (one) => one.revision === revision.number && one.path === path && sides.includes(one.side),
  );
  const close = (): void => {
    typed.current = '';
    setPlace(undefined);
  };
  return {
    pick: (side) =>
      review.may_act && sides.includes(side)
        ? (picked, shown) => {
            const anchor = place?.side === side ? place.anchor : picked;
            const [line, end_line] = [Math.min(anchor, picked), Math.max(anchor, picked)];
            const lines = shown.filter(({ [side]: at = 0 }) => at >= line && at <= end_line).map(({ text }) => text);
            setPlace({ path, side, anchor, line, end_line, quote: lines.join('\n').slice(0, QUOTE_LENGTH) });
          }
        : undefined,
    isPicked: (side, line) => place?.side === side && line >= place.line && line <= place.end_line,
    below: (side, line) => [
      ...own
        .filter((one) => one.side === side && one.end_line === line)
        .map((one) => <Remark key={one.id} base={base} comment={one} />),
      ...(place?.side === side && place.end_line === line
        ? [<CommentForm key="form" {...{ url, place, typed, close }} />]
        : []),
    ],
  };
}

interface FormProps {
  url: string;
  place: CommentPlace;
  typed: { current: string };
  close: () => void;
}

function CommentForm({ url, place, typed, close }: FormProps): JSX.Element {
  const { busy, problem, run } = useAction();
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => field.current?.focus(), []);
  const { path, side, line, end_line, quote } = place;
  const submit = (event: Event): void => {
    event.preventDefault();
    run(() =>
      change('POST', `${url}/comments`, { path, side, line, end_line, quote, text: typed.current }).then(close),
    );
  };
  return (
    <form class="comment" onSubmit={submit}>
      <Field label={`Your comment on ${end_line > line ? 'lines' : 'line'} ${linesOf(place)}`}>
        <textarea
          ref={field}
          required
          maxLength={4000}
          defaultValue={typed.current}
          onInput={({ currentTarget }) => (typed.current = currentTarget.value)}
        />
      </Field>
      <Problem of={problem} />
      <div class="row end">
        <span class="quiet small">Click another line's number for a range.</span>
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button class="primary" disabled={busy}>
          Add to review
        </button>
      </div>
    </form>
  );
}

function linesOf({ line, end_line }: CommentPlace): string {
  return end_line > line ? `${line}–${end_line}` : `${line}`;
}
