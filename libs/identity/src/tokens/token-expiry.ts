import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { Injectable } from '@nestjs/common';
import { LessThan } from 'typeorm';
import { Token } from './token.entity.js';

/** A token that has ended stays for as long as the audit entries that name it. */
@Injectable()
@Expires()
export class TokenExpiry implements ExpiryHook {
  async expire(sweep: Sweep): Promise<void> {
    const cutoff = sweep.cutoffs.audit;
    if (cutoff === undefined) return;
    await sweep.deleteInBatches(Token, { revokedAt: LessThan(cutoff) });
    await sweep.deleteInBatches(Token, { expiresAt: LessThan(cutoff) });
  }
}
