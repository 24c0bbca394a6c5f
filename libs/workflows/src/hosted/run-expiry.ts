import { Database, type Reader } from '@farhand/database';
import { Expires, type ExpiryHook, RetentionOptions, type Sweep } from '@farhand/retention';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type FindOptionsWhere, In, IsNull, LessThan, MoreThanOrEqual, Not, Raw } from 'typeorm';
import { AgentContext } from '../runs/agent-context.entity.js';
import { PinnedSource } from '../runs/pinned-source.entity.js';
import { RunEvent } from '../runs/run-event.entity.js';
import { RunStore } from '../runs/run-store.js';
import { WorkflowRun } from '../runs/run.entity.js';
import { ORIGIN, RunWork } from './run-work.js';

/** A run goes with its session, which is not idle while the run moves. One that has none goes when it is idle itself. */
@Injectable()
@Expires()
export class RunExpiry implements ExpiryHook {
  constructor(
    @InjectRepository(PinnedSource) private readonly sources: Reader<PinnedSource>,
    private readonly store: RunStore,
    private readonly work: RunWork,
    private readonly database: Database,
    private readonly options: RetentionOptions,
  ) {}

  async expire(sweep: Sweep): Promise<void> {
    const cutoff = sweep.cutoffs.sessions;
    if (cutoff === undefined) return;
    // Nothing warns of a run's end, so an unfinished one goes only under a term that the admin chose.
    const status = this.options.sessionDays === undefined && { status: 'completed' as const };
    await deleteRuns(sweep, { sessionId: IsNull(), updatedAt: LessThan(cutoff), ...status });
  }

  /** Deletes the pinned definitions that no run uses. */
  async afterExpiry(sweep: Sweep): Promise<void> {
    const isUnused = Raw((digest) => `NOT EXISTS (SELECT 1 FROM workflow_runs WHERE "sourceDigest" = ${digest})`);
    for (const { digest } of await this.sources.find({ select: { digest: true }, where: { digest: isUnused } })) {
      if (sweep.isCutShort) return;
      await this.database.inTurn([`definitions ${digest}`], async (manager) => {
        // A run may have started on them since.
        if (!(await manager.existsBy(WorkflowRun, { sourceDigest: digest })))
          await manager.delete(PinnedSource, { digest });
      });
    }
  }

  async sessionsUsedSince(sessionIds: string[], time: number): Promise<(string | null)[]> {
    const where = { sessionId: In(sessionIds), updatedAt: MoreThanOrEqual(time) };
    return (await this.store.runs.find({ select: { id: true, sessionId: true }, where })).map(
      ({ sessionId }) => sessionId,
    );
  }

  forgetSessions(sessionIds: string[], sweep: Sweep): Promise<void> {
    return deleteRuns(sweep, { sessionId: In(sessionIds) });
  }

  async projectsInUse(projectKeys: string[]): Promise<(string | null)[]> {
    const where = { projectKey: In(projectKeys) };
    return (await this.store.runs.find({ select: { id: true, projectKey: true }, where })).map(
      ({ projectKey }) => projectKey,
    );
  }

  async oldestOpenWork(): Promise<number> {
    const where = { status: Not('completed' as const), projectKey: Not(IsNull()) };
    let oldest = Infinity;
    for (const run of await this.store.runs.find({ select: ORIGIN, where }))
      oldest = Math.min(oldest, (await this.work.of(run)).since);
    return oldest;
  }
}

function deleteRuns(sweep: Sweep, where: FindOptionsWhere<WorkflowRun>): Promise<void> {
  return sweep.deleteInBatches(WorkflowRun, where, {
    dependants: { column: 'runId', tables: [RunEvent, AgentContext] },
  });
}
