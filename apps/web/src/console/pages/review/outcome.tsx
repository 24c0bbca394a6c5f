import type { DeliveryView, DestinationView } from '@farhand/view-models';
import type { ComponentChildren, JSX } from 'preact';
import { Ask, type Fields, useAction } from '../../../shared/actions.js';
import { Exact, Field, Notice, Problem, Time, count } from '../../../shared/elements.js';
import { serverUrl } from '../../api.js';
import { change, useOnce } from '../../live.js';
import { jobPage } from '../../parts/lists.js';
import { Proof } from './proof.js';
import type { Shown } from './shown.js';

const LISTED = 10;

/** What people have decided of the revision, and what has become of it. */
export function Outcome(shown: Shown): JSX.Element | null {
  const { url, review, revision } = shown;
  const { decision, delivery, awaits_runner } = revision;
  if (!decision) return review.cannot_accept === undefined ? null : <p class="quiet small">{review.cannot_accept}</p>;
  const { verdict, reviewer, at, has_patch, omitted } = decision;
  if (verdict !== 'accepted')
    return (
      <Notice tone="warn">
        Changes requested by {reviewer} <Time at={at} />.
      </Notice>
    );
  const leftOut = [...decision.left_out, ...(delivery?.left_out ?? [])];
  const isUnderWay = delivery?.state === 'waiting' || delivery?.state === 'checking';
  const isComplete = delivery?.state === 'done' && delivery.is_pull_request && delivery.caveat === undefined;
  const actions = (
    <div class="row">
      {has_patch && (
        <a class="button" href={serverUrl(`api/${url}/patch`)}>
          Download patch
        </a>
      )}
      {review.may_act && !isUnderWay && !isComplete && <Deliver {...shown} />}
    </div>
  );
  return (
    <section class="stack" aria-label="Delivery">
      <Notice tone="good" action={actions}>
        Accepted by {reviewer} <Time at={at} />.{leftOut.length > 0 && ` Left out: ${named(leftOut)}.`}
        {omitted.length > 0 && ` The patch lacks ${named(omitted)}: too large, unreadable or withheld.`}
        {awaits_runner && !delivery && ' The patch comes when the runner is back.'}
      </Notice>
      <Problem of={delivery ? undefined : revision.problem} />
      {delivery && <Progress {...shown} delivery={delivery} />}
    </section>
  );
}

function Deliver({ url, review, revision, title, session }: Shown): JSX.Element | null {
  const { summary, delivery } = revision;
  // The repository may have got its remote since the finish.
  const { data: { destination } = revision } = useOnce<{ destination?: DestinationView }>(
    review.is_online ? `${url}/destination` : undefined,
  );
  if (!destination) return null;
  const { url: remote, base, unpushed } = destination;
  if (delivery?.state === 'done' && remote === undefined) return null;
  const topic =
    title
      .normalize('NFKD')
      .toLowerCase()
      .replace(/\p{M}/gu, '')
      .match(/[a-z\d]+/g)
      ?.slice(0, 6)
      .join('-') ?? 'changes';
  const branch = delivery?.branch ?? revision.branch ?? `farhand/${topic}-${session.slice(-4)}`;
  const label =
    remote === undefined
      ? 'Commit'
      : revision.branch && !delivery?.commit
        ? 'Update the pull request'
        : 'Open a pull request';
  const act = (fields: Fields): Promise<void> =>
    change('POST', `${url}/delivery`, {
      branch: fields.text('branch'),
      message: fields.text('message'),
      push_to: fields.text('push') ? remote : undefined,
    });
  return (
    <Ask
      label={delivery?.state === 'stopped' ? 'Try again' : label}
      class={delivery ? undefined : 'primary'}
      title={label}
      confirm="Deliver"
      act={act}
    >
      <Field label="Branch">
        <input name="branch" required defaultValue={branch} readOnly={delivery?.is_pushed} />
      </Field>
      <Field label="Commit message">
        <textarea name="message" required defaultValue={[title, summary].filter(Boolean).join('\n\n')} />
      </Field>
      {remote !== undefined && (
        <label class="choice">
          <input type="checkbox" name="push" defaultChecked />
          <span>
            Push it to{' '}
            <code>
              <Exact text={remote} />
            </code>{' '}
            as the runner's owner, and propose it
            {base && (
              <>
                {' '}
                for <code>{base}</code>
              </>
            )}
            .
          </span>
        </label>
      )}
      {unpushed > 0 && (
        <Notice tone="warn">
          The push also publishes {count(unpushed, 'earlier commit')} that the remote does not have.
        </Notice>
      )}
      <p class="quiet">
        It starts from the commit that the session began on. The checkout and the index are left alone.
      </p>
    </Ask>
  );
}

function Progress({ url, review, delivery }: Shown & { delivery: DeliveryView }): JSX.Element {
  const { state, problem, obstacles, is_weaker, evidence, job_id, commit, caveat } = delivery;
  const { busy, problem: refusal, run } = useAction();
  const goOn = (label: string, body: object): ComponentChildren =>
    review.may_act && (
      <button disabled={busy} onClick={() => run(() => change('PATCH', `${url}/delivery`, body))}>
        {label}
      </button>
    );
  const link = delivery.url && (
    <a class="button" href={delivery.url} rel="noreferrer">
      {delivery.is_pull_request ? 'View the pull request' : 'Open it on the forge'}
    </a>
  );
  return (
    <>
      {commit && (
        <Notice tone="good" action={link}>
          <Committed {...delivery} />
        </Notice>
      )}
      {state === 'waiting' && (
        <Notice>{review.is_online ? 'Delivering…' : 'The delivery waits for the runner.'}</Notice>
      )}
      {state === 'checking' && (
        <Notice action={job_id && <a href={jobPage(job_id)}>Watch</a>}>
          The commit holds other files than those that were checked, so its own are being checked.
        </Notice>
      )}
      {obstacles && (
        <Notice
          tone="warn"
          action={goOn(obstacles.length > 1 ? 'Leave them out' : 'Leave it out', { leave_out: true })}
        >
          {obstacles.slice(0, LISTED).map(({ path, reason }) => (
            <p>
              <code>
                <Exact text={path} />
              </code>{' '}
              cannot be committed: {reason}.
            </p>
          ))}
          {obstacles.length > LISTED && <p>Nor can {count(obstacles.length - LISTED, 'more file')}.</p>}
        </Notice>
      )}
      {is_weaker && (
        <Notice tone="warn" action={goOn('Deliver anyway', { anyway: true })}>
          By themselves, these files do not hold up as the revision did, so nothing was committed.
        </Notice>
      )}
      {caveat && <Notice tone="warn">{caveat}</Notice>}
      <Problem of={refusal ?? problem} />
      {evidence && <Proof title="Evidence for the commit" evidence={evidence} />}
    </>
  );
}

export function Committed({ commit = '', branch, is_pushed }: DeliveryView): JSX.Element {
  return (
    <>
      Committed as <code>{commit.slice(0, 10)}</code> on <code>{branch}</code>
      {is_pushed && ', and pushed'}.
    </>
  );
}

function named(paths: string[]): string {
  return paths.slice(0, LISTED).join(', ') + (paths.length > LISTED ? ` and ${paths.length - LISTED} more` : '');
}
