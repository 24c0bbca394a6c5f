import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { Injectable } from '@nestjs/common';
import { IsNull, LessThan } from 'typeorm';
import { Job } from './job.entity.js';
import { WakeUp } from './wake-up.entity.js';

/** A job goes with its session. One that has none has the same term from its end. */
@Injectable()
@Expires()
export class JobExpiry implements ExpiryHook {
  async expire(sweep: Sweep): Promise<void> {
    const cutoff = sweep.cutoffs.sessions;
    if (cutoff !== undefined)
      await sweep.deleteInBatches(Job, { where: { sessionId: IsNull(), endedAt: LessThan(cutoff) } });
  }

  forgetSessions(sessionIds: string[], sweep: Sweep): Promise<void> {
    return sweep.deleteBy('sessionId', sessionIds, [WakeUp, Job]);
  }
}
