import type { ApprovalDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Ask, useAction } from '../../shared/actions.js';
import { Exact, Field, Notice, Problem, Time } from '../../shared/elements.js';
import { route } from '../api.js';
import { change } from '../live.js';
import { answerOf } from './approval-badge.js';

/** A way of saying yes. */
export interface Choice {
  label: string;
  verb: 'approve' | 'grant';
  body?: object;
}

/** What a person is to judge, each text under its label. */
export function Texts({ of }: { of: [string, string][] }): JSX.Element {
  return (
    <>
      {of.map(([name, text]) => (
        <div class="field">
          <span class="quiet small">
            <Exact text={name} />
          </span>
          <pre class="block">
            <Exact text={text} />
          </pre>
        </div>
      ))}
    </>
  );
}

/** The buttons of an approval that waits, and afterwards who answered it. */
export function Answer({ approval, choices }: { approval: ApprovalDetail; choices: Choice[] }): JSX.Element | null {
  const { id, status, cannot_approve, cannot_deny, expires_at } = approval;
  const { busy, problem, run } = useAction();
  const base = route`console/approvals/${id}`;
  const answer = answerOf(approval);
  if (status !== 'waiting' && status !== 'deferred') return answer ? <p class="quiet">{answer}</p> : null;
  return (
    <>
      {answer ? (
        <Notice tone="warn">{answer} It runs when its runner is back.</Notice>
      ) : (
        cannot_approve && <Notice>{cannot_approve}</Notice>
      )}
      <Problem of={problem} />
      <div class="row">
        {(answer ? [] : choices).map(({ label, verb, body }, at) => (
          <button
            class={at === 0 ? 'primary' : undefined}
            disabled={busy || !!cannot_approve}
            onClick={() => run(() => change('POST', `${base}/${verb}`, body))}
          >
            {label}
          </button>
        ))}
        <Ask
          label="Refuse"
          disabled={!!cannot_deny}
          title="Refuse this call"
          act={(fields) => change('POST', `${base}/deny`, { note: fields.text('note') || undefined })}
        >
          <Field label="Tell the agent why (optional)">
            <input name="note" maxLength={1000} />
          </Field>
        </Ask>
        <span class="quiet small">
          Expires <Time at={expires_at} />
        </span>
      </div>
    </>
  );
}
