import { RateLimit } from '@farhand/identity';
import { Injectable } from '@nestjs/common';

const PERIOD_SECS = 15 * 60;

/** Limits guessing. An attempt that succeeds is not counted. */
@Injectable()
export class Attempts {
  // One address can lock only itself out of an account. It takes several to lock out its owner.
  private readonly ofPair = new RateLimit('failed sign-ins', 10, PERIOD_SECS);
  private readonly ofAddress = new RateLimit('failed sign-ins from this address', 100, PERIOD_SECS);
  private readonly ofAccount = new RateLimit('failed sign-ins to this account', 50, PERIOD_SECS);

  async make<Result>(address: string, username: string, attempt: () => Promise<Result>): Promise<Result> {
    const account = username.slice(0, 64);
    const counts = [
      [this.ofPair, `${address} ${account}`],
      [this.ofAddress, address],
      [this.ofAccount, account],
    ] as const;
    for (const [limit, key] of counts) await limit.take(key);
    const result = await attempt();
    for (const [limit, key] of counts) await limit.giveBack(key);
    return result;
  }
}
