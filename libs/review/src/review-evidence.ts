import { Database, type Reader } from '@farhand/database';
import {
  type FollowUp,
  type ReviewedPart,
  type SessionChanges,
  continuation,
  firstThatFit,
  isGenerated,
  newId,
} from '@farhand/protocol';
import type { SessionCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In } from 'typeorm';
import { SessionReview } from './session-review.entity.js';

const FINGERPRINTS_PER_SESSION = 50;
const NEXT_CALL = { paths: 100, bytes: 2000 };

export interface ReviewAssessment {
  /** Every change was delivered as it is now. True with no changes; never with a missing baseline. */
  reviewed: boolean;
  unreviewedPaths: string[];
  /** The arguments of `show_changes` that select the first of them. None if nothing has been read. */
  rest: { paths?: string[]; fold_generated?: true };
  /** Absent if nothing that counts was delivered. */
  evidenceRef?: string;
  /** Delivers what is left, if any call can. */
  nextCall?: FollowUp;
}

/** Which of its changes each session has been shown, and at which fingerprint. */
@Injectable()
export class ReviewEvidence {
  constructor(
    @InjectRepository(SessionReview) private readonly reviews: Reader<SessionReview>,
    private readonly database: Database,
  ) {}

  /** Reads only the database. Changes beyond those that `changes` lists count as not reviewed. */
  async assess({ session, selector }: SessionCall, changes: SessionChanges): Promise<ReviewAssessment> {
    if (changes.baseline.state === 'missing') return { reviewed: false, unreviewedPaths: [], rest: {} };
    const review = await this.reviews.findOneBy({ sessionId: session.id, fingerprint: changes.fingerprint });
    const latest = await this.reviews.findOne({ where: { sessionId: session.id }, order: { updatedAt: 'DESC' } });
    const [seen, versions] = [new Set(review?.paths), new Set(latest?.versions)];
    const unreviewedPaths = changes.files
      .filter(({ path, from = path, version = '' }) => !versions.has(version) && !(seen.has(path) && seen.has(from)))
      .map(({ path }) => path);
    const reviewed = unreviewedPaths.length === 0 && changes.files.length === changes.total;
    const paths = firstThatFit(unreviewedPaths.slice(0, NEXT_CALL.paths), NEXT_CALL.bytes);
    const isPartlyRead = latest !== null && unreviewedPaths.length < changes.files.length;
    const rest = isPartlyRead ? { paths, ...(paths.some(isGenerated) && { fold_generated: true as const }) } : {};
    const next = { ...selector, since: 'session', include_diff: true, ...rest };
    const nextCall = paths.length > 0 ? continuation('show_changes', next) : undefined;
    return {
      reviewed,
      unreviewedPaths,
      evidenceRef: (review ?? (reviewed ? latest : undefined))?.id,
      rest,
      nextCall,
    };
  }

  async record(sessionId: string, fingerprint: string, parts: ReviewedPart[]): Promise<void> {
    await this.database.transaction([`review ${sessionId}`], async (manager) => {
      const review =
        (await manager.findOneBy(SessionReview, { sessionId, fingerprint })) ??
        manager.create(SessionReview, { id: newId('wc_review_'), sessionId, fingerprint, paths: [], progress: [] });
      const latest = await manager.findOne(SessionReview, { where: { sessionId }, order: { updatedAt: 'DESC' } });
      review.versions = latest?.versions ?? [];
      review.add(parts);
      review.updatedAt = Math.max(Date.now(), (latest?.updatedAt ?? 0) + 1);
      await manager.save(review);
      const all = await manager.find(SessionReview, {
        select: { id: true },
        where: { sessionId },
        order: { updatedAt: 'DESC' },
      });
      const old = all.slice(FINGERPRINTS_PER_SESSION).map(({ id }) => id);
      if (old.length > 0) await manager.delete(SessionReview, { id: In(old) });
    });
  }
}
