import { DomainError } from '@farhand/protocol';
import { RateLimiterMemory } from 'rate-limiter-flexible';

export class RateLimited extends DomainError {
  constructor(
    what: string,
    readonly retryAfterSecs: number,
    /** False for the first refusal of a period, which is the one worth recording. */
    readonly isRepeat: boolean,
  ) {
    super('rate_limited', `Too many ${what}.`, `Try again in ${retryAfterSecs} seconds.`, {
      details: { retry_after_secs: retryAfterSecs },
    });
  }
}

/** So many of something for each key in each period. Every server process counts for itself. */
export class RateLimit {
  private readonly counts: RateLimiterMemory;

  constructor(
    private readonly what: string,
    private readonly most: number,
    periodSecs: number,
  ) {
    this.counts = new RateLimiterMemory({ points: Number.MAX_SAFE_INTEGER, duration: periodSecs });
  }

  async take(key: string): Promise<void> {
    const { consumedPoints, msBeforeNext } = await this.counts.consume(key);
    if (consumedPoints <= this.most) return;
    throw new RateLimited(this.what, Math.max(1, Math.ceil(msBeforeNext / 1000)), consumedPoints > this.most + 1);
  }

  /** For an attempt that succeeded. Taking first keeps attempts that overlap from passing the limit together. */
  async giveBack(key: string): Promise<void> {
    await this.counts.reward(key);
  }
}
