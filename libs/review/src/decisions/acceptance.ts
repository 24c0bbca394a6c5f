import { DomainError, clip } from '@farhand/protocol';
import { Messages } from '@farhand/sessions';
import { ActivityFeed } from '@farhand/tooling';
import { Clearances } from '@farhand/validation';
import { Injectable } from '@nestjs/common';
import { Comments } from '../comments/comments.js';
import { DeliveryWorker } from '../delivery/delivery-worker.js';
import { Deliveries } from '../delivery/deliveries.js';
import type { ReviewCall } from '../review-call.js';
import { Revision, pathsOf } from '../revisions/revision.entity.js';
import { Decisions } from './decisions.js';
import { Reviewers, requireReviewer, workOf } from './reviewers.js';

const NAMED = 3;

export interface Choice {
  /** Places in the revision's list of files. It must be given wherever a file may not be the session's own. */
  leftOut?: number[];
  /** The person says that nothing which looks like a secret is one. */
  holdsNoSecret?: boolean;
}

/** A person's judgement of a revision. None of it needs the runner, or an open session. */
@Injectable()
export class Acceptance {
  constructor(
    private readonly reviewers: Reviewers,
    private readonly decisions: Decisions,
    private readonly deliveries: Deliveries,
    private readonly worker: DeliveryWorker,
    private readonly comments: Comments,
    private readonly clearances: Clearances,
    private readonly messages: Messages,
    private readonly activity: ActivityFeed,
  ) {}

  requireMayAccept({ principal, project, session }: ReviewCall): Promise<void> {
    return this.reviewers.requireMayAccept(principal, project, workOf(session));
  }

  async accept(call: ReviewCall, revision: Revision, choice: Choice): Promise<void> {
    await this.requireMayAccept(call);
    const leftOut = leftOutOf(revision, choice);
    const { secrets } = revision.evidence;
    const isClear =
      !secrets || (secrets.total === secrets.paths.length && secrets.paths.every((path) => leftOut.includes(path)));
    if (!isClear && !choice.holdsNoSecret)
      throw new DomainError(
        'sensitive_path',
        `These changes hold what looks like a secret: ${named(secrets.places, secrets.total)}.`,
        'Leave those files out, request changes, or confirm that none is real.',
      );
    await this.comments.send(call);
    const notSecret = choice.holdsNoSecret ? secrets?.digest : undefined;
    const id = await this.decisions.record(call, revision, { verdict: 'accepted', leftOut }, (manager, decisionId) =>
      this.deliveries.open(manager, decisionId, call, notSecret),
    );
    await this.worker.carry(id);
  }

  async requestChanges(call: ReviewCall, revision: Revision, message = ''): Promise<void> {
    requireReviewer(call.principal, call.project);
    const words = message.trim();
    if (words === '' && !(await this.comments.hasDrafts(call)))
      throw new DomainError(
        'invalid_arguments',
        'The review is empty.',
        'Say what should change, or comment on a line.',
      );
    await this.comments.send(call, `Changes requested${words === '' ? '. See the comments.' : `: ${words}`}`);
    await this.decisions.record(call, revision, { verdict: 'changes_requested', leftOut: [] });
    this.activity.touch(call.project.key);
  }

  /** Records a person's word that changes to tests and checks are intended, and returns what they were to. */
  async clear(call: ReviewCall, { evidence }: Revision, keys: string[]): Promise<string> {
    await this.requireMayAccept(call);
    const shown = evidence.departures.filter(({ key }) => keys.includes(key));
    if (shown.length < new Set(keys).size)
      throw new DomainError('not_found', 'The revision has no such change to its tests or checks.', 'Reload the page.');
    await this.clearances.add(
      call.session.id,
      shown.map(({ key }) => key),
      call.principal.name,
    );
    const subjects = clip(shown.map(({ subject }) => subject).join('; '), 300);
    await this.messages.post(call.session.id, call, {
      kind: 'note',
      text: `I confirmed your changes to: ${subjects}.`,
    });
    this.activity.touch(call.project.key);
    return subjects;
  }
}

function leftOutOf({ changes: { files } }: Revision, { leftOut }: Choice): string[] {
  const doubtful = files.filter(({ author }) => author !== 'edit' && author !== 'command').map(({ path }) => path);
  if (leftOut === undefined && doubtful.length > 0)
    throw new DomainError(
      'invalid_arguments',
      `Not all of this is surely the session's work: ${named(doubtful)}.`,
      'Choose the files to accept.',
    );
  const places = new Set(leftOut);
  const chosen = files.filter((_, at) => places.has(at));
  if (chosen.length < places.size)
    throw new DomainError('invalid_arguments', 'The revision has no such file.', 'Reload the page.');
  if (chosen.length > 0 && chosen.length === files.length)
    throw new DomainError('invalid_arguments', 'Every file is left out.', 'Include one, or dismiss the work.');
  return chosen.flatMap(pathsOf);
}

function named(items: string[], total = items.length): string {
  return items.slice(0, NAMED).join('; ') + (total > NAMED ? '; and more' : '');
}
