import { Database, type Reader } from '@farhand/database';
import { DAY_MS } from '@farhand/protocol';
import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { RefExpiry } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, LessThan, Not } from 'typeorm';
import { Goal } from './goals/goal.entity.js';
import { Receipt } from './receipt.entity.js';
import { Attempt } from './tasks/attempt.entity.js';
import { ATTEMPT_REF, Attempts } from './tasks/attempts.js';
import { Task } from './tasks/task.entity.js';

const UNFINISHED_KEPT_MS = 365 * DAY_MS;

/** Goals and tasks have the sessions' term from their last change. Unfinished ones have a year at least. */
@Injectable()
@Expires()
export class GoalExpiry implements ExpiryHook {
  constructor(
    @InjectRepository(Attempt) private readonly rows: Reader<Attempt>,
    private readonly database: Database,
    private readonly attempts: Attempts,
    private readonly refs: RefExpiry,
  ) {}

  /** A task learns its outcome from its job, so it must do that before the job goes. */
  beforeExpiry(): Promise<void> {
    return this.attempts.settle();
  }

  async expire(sweep: Sweep): Promise<void> {
    const ended = sweep.cutoffs.sessions;
    const unfinished = ended && Math.min(ended, Date.now() - UNFINISHED_KEPT_MS);
    await sweep.deleteAfterNotice(Goal, { lifecycle: Not('active' as const) }, ended);
    await sweep.deleteAfterNotice(Goal, { lifecycle: 'active' }, unfinished);
    const dependants = { column: 'taskId' as const, tables: [Attempt] };
    await sweep.deleteAfterNotice(Task, { state: In(['succeeded', 'failed']) }, ended, { dependants });
    await sweep.deleteAfterNotice(Task, { state: 'ready' }, unfinished, { dependants });
    if (ended !== undefined)
      await this.database.write((manager) => manager.delete(Receipt, { createdAt: LessThan(ended) }));
  }

  afterExpiry(sweep: Sweep): Promise<void> {
    return this.refs.prune(sweep, ATTEMPT_REF, async (ids) =>
      (await this.rows.find({ select: { id: true }, where: { id: In(ids) } })).map(({ id }) => id),
    );
  }
}
