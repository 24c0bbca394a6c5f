import { Audit, isDenial } from '@farhand/audit';
import type { DomainError } from '@farhand/protocol';
import type { Actor } from '@farhand/tooling';
import { Injectable, Logger } from '@nestjs/common';
import { Refusal } from './authenticator.js';
import { RateLimit, RateLimited } from './rate-limit.js';

/** Enters a refused request in the audit. Anyone can be refused, so only so many a minute, lest they fill the disk. */
@Injectable()
export class Denials {
  private readonly logger = new Logger(Denials.name);
  private readonly ofCaller = new RateLimit('refusals of this caller', 60, 60);
  private readonly ofStrangers = new RateLimit('refusals of strangers', 600, 60);

  constructor(private readonly audit: Audit) {}

  /** `route` is a pattern, since a real path may hold a secret. Never rejects: the refusal must be sent either way. */
  async record(error: DomainError, route: string, caller: Partial<Actor>): Promise<void> {
    if (!isDenial(error.kind) || (error instanceof RateLimited && error.isRepeat)) return;
    const by = error instanceof Refusal ? { ...error.actor, address: caller.address } : caller;
    try {
      if (await this.hasRoomFor(by))
        await this.audit.record({ by, action: 'request', errorKind: error.kind, target: route, detail: error.message });
    } catch (cause) {
      this.logger.error(cause);
    }
  }

  private async hasRoomFor(by: Partial<Actor>): Promise<boolean> {
    try {
      await this.ofCaller.take(by.credentialId ?? by.address ?? '');
      if (by.credentialId === undefined) await this.ofStrangers.take('');
      return true;
    } catch (error) {
      if (!(error instanceof RateLimited)) throw error;
      const detail = `${error.message} None is recorded for ${error.retryAfterSecs} seconds.`;
      if (!error.isRepeat) await this.audit.record({ by, action: 'audit.overflow', errorKind: error.kind, detail });
      return false;
    }
  }
}
