import type { Reader } from '@farhand/database';
import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, MoreThanOrEqual } from 'typeorm';
import { ReviewComment } from './comments/review-comment.entity.js';
import { Decision } from './decisions/decision.entity.js';
import { ReviewRequest } from './decisions/review-request.entity.js';
import { Delivery } from './delivery/delivery.entity.js';
import { RevisionText } from './revisions/revision-text.entity.js';
import { Revision } from './revisions/revision.entity.js';
import { Screenshot } from './revisions/screenshot.entity.js';
import { SessionReview } from './session-review.entity.js';

/** Revisions and decisions go with their session, which is not idle while people comment, decide or deliver. */
@Injectable()
@Expires()
export class ReviewExpiry implements ExpiryHook {
  constructor(
    @InjectRepository(Decision) private readonly decisions: Reader<Decision>,
    @InjectRepository(ReviewComment) private readonly comments: Reader<ReviewComment>,
    @InjectRepository(Delivery) private readonly deliveries: Reader<Delivery>,
  ) {}

  async sessionsUsedSince(sessionIds: string[], time: number): Promise<string[]> {
    const [select, sessionId, since] = [{ id: true, sessionId: true }, In(sessionIds), MoreThanOrEqual(time)];
    const deliveries = await this.deliveries.find({ select: { ...select, order: true }, where: { sessionId } });
    return [
      ...(await this.decisions.find({ select, where: { sessionId, decidedAt: since } })),
      ...(await this.comments.find({ select, where: { sessionId, createdAt: since } })),
      ...deliveries.filter(({ order }) => order && order.at >= time),
    ].map((row) => row.sessionId);
  }

  forgetSessions(sessionIds: string[], sweep: Sweep): Promise<void> {
    return sweep.deleteBy('sessionId', sessionIds, [
      ReviewRequest,
      Decision,
      Delivery,
      ReviewComment,
      Revision,
      RevisionText,
      Screenshot,
      SessionReview,
    ]);
  }
}
