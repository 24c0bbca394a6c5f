import { DomainError, clip, firstThatFit } from '@farhand/protocol';
import { type CallListener, CallObserver, type FinishedCall, requireScopes, servesApp } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { awaitsAck } from './message-view.js';
import { Messages } from './messages.js';

const MAX_BYTES = 12 * 1024;
const REMINDER_LENGTH = 80;

/** Marks a reviewer's comment on some lines. */
export const REVIEW_TAG = 'review';

/** Applies `_wc.ack` and `_wc.resolve`, and puts a session's unacknowledged messages beside each result in it. */
@Injectable()
@CallObserver()
export class Inbox implements CallListener {
  constructor(private readonly messages: Messages) {}

  async afterCall(finished: FinishedCall): Promise<Record<string, unknown> | undefined> {
    const { call, sessions } = finished;
    // What a person, a script or a parked call is shown, the model has not seen.
    if (call.principal.isPerson || call.inCell || call.approvedFor) return undefined;
    await this.applyReplies(finished);
    // The poster is often another chat than the one that the message is for.
    if (finished.spec.name === 'post_session_message') return undefined;
    // An App's result may never reach the model.
    if (servesApp(finished.spec, call.hasApps)) return undefined;
    const waiting = sessions.filter((session) => session.awaitsAck);
    const unread = (await Promise.all(waiting.map(({ id }) => this.messages.of(id))))
      .flat()
      .filter(awaitsAck)
      .reverse();
    if (unread.length === 0) return undefined;

    const newFirst = unread.toSorted((a, b) => Number(b.delivery === 'due') - Number(a.delivery === 'due'));
    const views = newFirst.map(({ id, kind, author, byPerson, delivery, text }) => ({
      message_id: id,
      kind,
      author,
      by_person: byPerson || undefined,
      // Whole the first time, and afterwards only enough to notice that a result was lost.
      message: delivery === 'due' ? text : clip(text, REMINDER_LENGTH),
    }));
    const inbox = firstThatFit(views, MAX_BYTES);
    await this.messages.markShown(inbox.map(({ message_id }) => message_id));
    // Another chat may have had the whole text.
    const isCut = inbox.some(({ message }, at) => message !== newFirst[at]?.text);
    const whole = isCut ? ' list_session_messages has them whole.' : '';
    const isReview = unread.some(({ byPerson, tags }) => byPerson && tags.includes(REVIEW_TAG));
    const answering = isReview ? ' Answer comments in finish_coding_task, with answers: [{message_id, answer}].' : '';
    return {
      inbox,
      inbox_next: `Act on these, and add _wc: {ack: [message_id]} to your next call.${answering}${whole}`,
    };
  }

  private async applyReplies({ call, sessions, replies: { ack = [], resolve } }: FinishedCall): Promise<void> {
    if (ack.length === 0 && !resolve) return;
    const [session] = sessions;
    if (!session)
      throw new DomainError(
        'invalid_arguments',
        '_wc.ack and _wc.resolve need a session.',
        'Add session_id or _wc.record.',
      );
    if (ack.length > 0) for (const { id } of sessions) await this.messages.acknowledge(id, ack);
    if (!resolve) return;
    requireScopes(call.principal, ['session:collaborate']);
    await this.messages.resolve(session.id, resolve.message_id, resolve.resolution);
  }
}
