import { DAY_MS, NOTICE_MS } from '@farhand/protocol';
import { RetentionOptions, termsOf } from '@farhand/retention';
import { Injectable } from '@nestjs/common';
import type { Session } from './session.entity.js';

const CLOSE_DAYS = 30;

interface Schedule {
  closesAt?: number;
  deletesAt?: number;
}

/**
 * An idle session is warned, closed a week later, and deleted at the end of its term. Both steps count from the
 * warning, so a server that was off for months still gives the full notice.
 */
@Injectable()
export class SessionTerms {
  /** `Infinity` is for ever. */
  readonly days: number;
  readonly closeDays: number;

  constructor(options: RetentionOptions) {
    this.days = termsOf(options).sessions;
    this.closeDays = Math.min(CLOSE_DAYS, this.days);
  }

  get idleUntilWarningMs(): number {
    return this.closeDays * DAY_MS - NOTICE_MS;
  }

  get warningUntilDeletionMs(): number {
    return this.days * DAY_MS - this.idleUntilWarningMs;
  }

  /** Empty until it has been warned. */
  of({ warnedAt, lastActiveAt, closed }: Pick<Session, 'warnedAt' | 'lastActiveAt' | 'closed'>): Schedule {
    if (warnedAt === null || warnedAt <= lastActiveAt) return {};
    return {
      closesAt: closed ? undefined : warnedAt + NOTICE_MS,
      deletesAt: this.days < Infinity ? warnedAt + this.warningUntilDeletionMs : undefined,
    };
  }
}
