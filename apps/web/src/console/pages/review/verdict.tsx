import type { DecisionView, Review } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Ask, type Fields } from '../../../shared/actions.js';
import { Card, Field, Notice, Time, count } from '../../../shared/elements.js';
import { Findings, Objections, StateBadge, objections } from '../../../shared/evidence.js';
import { serverUrl } from '../../api.js';
import { change } from '../../live.js';

interface Props {
  base: string;
  review: Review;
}

export function Verdict({ base, review, isOutdated }: Props & { isOutdated: boolean }): JSX.Element {
  const { result, may_act, cannot_accept } = review;
  const { fingerprint = result.sealed?.fingerprint, decision, changes, secrets } = result;
  const holds = decision?.fingerprint === fingerprint;
  const isAccepted = decision?.verdict === 'accepted';
  const requestChanges = (fields: Fields): Promise<void> =>
    change('POST', `${base}/request-changes`, { fingerprint, message: fields.text('message') });
  return (
    <Card title="Evidence" aside={<StateBadge result={result} />}>
      <div class="pad stack">
        <Objections result={result} />
        <Findings result={result} />
        {secrets && <Secrets {...secrets} />}
        {result.notes.length > 0 && (
          <details class="quiet small">
            <summary>What the agent was told</summary>
            {result.notes.map((note) => (
              <p>{note}</p>
            ))}
          </details>
        )}
        {decision && (
          <Notice tone={isAccepted && holds ? 'good' : 'warn'}>
            {isAccepted ? 'Accepted' : 'Changes requested'} by {decision.reviewer} <Time at={decision.at} />.
            {!holds && ' The source has changed since.'}
          </Notice>
        )}
        {isAccepted && <Accepted base={base} review={review} decision={decision} />}
        <div class="row">
          {(!(isAccepted && holds) || secrets) && (
            <Ask
              label="Accept"
              class="primary grow"
              disabled={isOutdated || !(changes?.total || secrets) || !!cannot_accept}
              title="Accept these changes?"
              act={() => change('POST', `${base}/accept`, { fingerprint, not_secret: secrets?.digest })}
            >
              <p>
                You accept {count(changes?.total ?? 0, 'changed file')} exactly as this page shows them. You can then
                download the patch or commit it on a new branch.
              </p>
              {objections(result).length > 0 && (
                <Notice tone="warn">They are not proven. {objections(result).join(' ')}</Notice>
              )}
              {secrets && (
                <>
                  <Secrets {...secrets} />
                  <label class="choice">
                    <input type="checkbox" required />
                    <span>I have looked at these in the folder, and none is a real secret.</span>
                  </label>
                </>
              )}
            </Ask>
          )}
          <Ask
            label="Request changes"
            class="grow"
            disabled={!may_act || !fingerprint}
            title="Request changes"
            confirm="Send"
            act={requestChanges}
          >
            <Field label="What should change?">
              <textarea name="message" required maxLength={8000} />
            </Field>
            <p class="quiet">The agent sees this with its next call in the session.</p>
          </Ask>
        </div>
        {cannot_accept && !(isAccepted && holds) && <p class="quiet small">{cannot_accept}</p>}
      </div>
    </Card>
  );
}

function Secrets({ places, total }: { places: string[]; total: number }): JSX.Element {
  return (
    <ul class="stack tight small">
      {places.map((place) => (
        <li>
          <code>{place}</code>
        </li>
      ))}
      {total > places.length && <li>And {total - places.length} more.</li>}
    </ul>
  );
}

function Accepted({ base, review: { result, may_act }, decision }: Props & { decision: DecisionView }): JSX.Element {
  const { fingerprint, has_patch, omitted, branch, commit } = decision;
  const topic =
    result.title
      .normalize('NFKD')
      .toLowerCase()
      .replace(/\p{M}/gu, '')
      .match(/[a-z\d]+/g)
      ?.slice(0, 6)
      .join('-') ?? 'changes';
  const commitIt = (fields: Fields): Promise<void> =>
    change('POST', `${base}/commit`, { fingerprint, branch: fields.text('branch'), message: fields.text('message') });
  return (
    <>
      {commit && (
        <p>
          Committed as <code>{commit.slice(0, 10)}</code> on <code>{branch}</code>.
        </p>
      )}
      {omitted.length > 0 && (
        <Notice tone="warn">
          The patch and the commit leave out {omitted.join(', ')}: too large, unreadable or withheld.
        </Notice>
      )}
      <div class="row">
        {!commit && result.workspace && (may_act || result.closed) && (
          <Ask label="Commit…" class="primary grow" title="Commit on a new branch" confirm="Commit" act={commitIt}>
            <Field label="Branch">
              <input name="branch" required defaultValue={`farhand/${topic}`} />
            </Field>
            <Field label="Message">
              <textarea name="message" required defaultValue={result.title} />
            </Field>
            <p class="quiet">
              It starts from the commit that the session began on. The checkout and the index are left alone.
            </p>
          </Ask>
        )}
        {has_patch && (
          <a class="button grow" href={serverUrl(`api/${base}/patch?fingerprint=${fingerprint}`)}>
            Download patch
          </a>
        )}
      </div>
    </>
  );
}
