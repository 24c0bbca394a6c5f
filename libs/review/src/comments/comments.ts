import { Database, type Reader } from '@farhand/database';
import { DomainError, newId, redact } from '@farhand/protocol';
import { Messages, REVIEW_TAG } from '@farhand/sessions';
import type { SessionCall } from '@farhand/tooling';
import type { CommentPlace, CommentView } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type FindOptionsWhere, IsNull } from 'typeorm';
import { requireReviewer } from '../decisions/reviewers.js';
import { type FileVersion, isTouched } from '../revisions/interdiff.js';
import { RevisionReader } from '../revisions/revision-reader.js';
import { Revision } from '../revisions/revision.entity.js';
import { Revisions } from '../revisions/revisions.js';
import { ReviewComment } from './review-comment.entity.js';

const MAX_DRAFTS = 50;

/** Comments are drafts until their author's review sends them. Each then becomes a message, which the agent can answer. */
@Injectable()
export class Comments {
  constructor(
    @InjectRepository(ReviewComment) private readonly comments: Reader<ReviewComment>,
    private readonly revisions: Revisions,
    private readonly reader: RevisionReader,
    private readonly messages: Messages,
    private readonly database: Database,
  ) {}

  async draft(call: SessionCall, revision: Revision, place: CommentPlace, text: string): Promise<void> {
    const { principal, project, session } = call;
    requireReviewer(principal, project);
    if (!revision.changes.files.some(({ path }) => path === place.path) || place.end_line < place.line)
      throw new DomainError('invalid_arguments', 'Those lines are not in this revision.', 'Choose lines of its diff.');
    await this.database.transaction([`review ${session.id}`], async (manager) => {
      if ((await manager.countBy(ReviewComment, draftsOf(call))) >= MAX_DRAFTS)
        throw new DomainError('too_large', `One review holds ${MAX_DRAFTS} comments.`, 'Send these, and then go on.');
      await manager.insert(ReviewComment, {
        ...{ id: newId('wc_comment_'), sessionId: session.id, revision: revision.number, place, text: redact(text) },
        ...{ authorId: principal.ownerId, author: principal.name, createdAt: Date.now() },
      });
    });
  }

  async discard(call: SessionCall, id: string): Promise<void> {
    await this.database.write((manager) => manager.delete(ReviewComment, { ...draftsOf(call), id }));
  }

  hasDrafts(call: SessionCall): Promise<boolean> {
    return this.comments.existsBy(draftsOf(call));
  }

  /** Sends the person's drafts, after their words on the whole, if any. */
  async send(call: SessionCall, lead?: string): Promise<void> {
    const drafts = await this.comments.find({ where: draftsOf(call), order: { createdAt: 'ASC' } });
    const asking = { kind: 'guidance', priority: 'high', requiresAck: true } as const;
    const posted = await this.messages.postAll(call.session.id, call, [
      ...(lead === undefined ? [] : [{ ...asking, text: lead }]),
      ...drafts.map((draft) => ({ ...asking, text: forAgent(draft), tags: [REVIEW_TAG], key: draft.id })),
    ]);
    await this.database.transaction([`review ${call.session.id}`], async (manager) => {
      for (const { id } of drafts.toReversed())
        await manager.update(ReviewComment, { id }, { messageId: posted.pop()?.id });
    });
  }

  /** Those on a revision and on the ones before it, oldest first, and the person's own drafts. */
  async upTo({ principal, session }: SessionCall, revision: Revision): Promise<CommentView[]> {
    const all = await this.comments.find({ where: { sessionId: session.id }, order: { createdAt: 'ASC' } });
    const visible = all.filter((one) =>
      one.messageId === null ? one.authorId === principal.ownerId : one.revision <= revision.number,
    );
    if (visible.length === 0) return [];
    const messages = (await this.messages.of(session.id)).toReversed();
    const touched = await this.touchedBy(
      revision,
      visible.filter((one) => one.revision < revision.number),
    );
    return visible.map(({ id, place, messageId, revision: number, author, text }) => {
      const message = messages.find((one) => one.id === messageId);
      const replies = messages
        .filter(({ replyTo }) => messageId !== null && replyTo === messageId)
        .map((reply) => reply.text);
      return {
        ...{ ...place, id, revision: number, author, text },
        status: messageId === null ? 'draft' : message?.delivery === 'due' ? 'sent' : 'seen',
        answers: [...replies, ...(message?.resolution ? [message.resolution] : [])],
        is_touched: touched.get(id),
      };
    });
  }

  private async touchedBy(revision: Revision, comments: ReviewComment[]): Promise<Map<string, boolean>> {
    const paths = new Set(comments.map(({ place }) => place.path));
    const versionsIn = (one: Revision): Promise<Map<string, FileVersion>> =>
      this.reader.versions(one, ({ path }) => paths.has(path));
    const later = await versionsIn(revision);
    const touched = new Map<string, boolean>();
    for (const number of new Set(comments.map((one) => one.revision))) {
      const earlier = await versionsIn(await this.revisions.numbered(revision.sessionId, number));
      for (const { id, place } of comments.filter((one) => one.revision === number))
        touched.set(id, isTouched(place, earlier.get(place.path), later.get(place.path)));
    }
    return touched;
  }
}

function draftsOf({ session, principal }: SessionCall): FindOptionsWhere<ReviewComment> {
  return { sessionId: session.id, authorId: principal.ownerId, messageId: IsNull() };
}

function forAgent({ place: { path, side, line, end_line, quote }, text }: ReviewComment): string {
  const lines = end_line > line ? `${line}-${end_line}` : line;
  return `${path}:${lines}${side === 'before' ? ' (before your change)' : ''}\n${quote.replace(/^/gm, '> ')}\n${text}`;
}
