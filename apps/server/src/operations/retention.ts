import { AgentWork, AuditEntry } from '@farhand/audit';
import { Drain } from '@farhand/cluster';
import { Database } from '@farhand/database';
import { Attempts } from '@farhand/goals';
import { Job } from '@farhand/jobs';
import { errorMessage } from '@farhand/protocol';
import { Decision } from '@farhand/review';
import { Session, SessionCloser, SessionMessage } from '@farhand/sessions';
import { PinnedSource, WorkflowRun } from '@farhand/workflows';
import { Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { DataSource, type EntityTarget, type FindManyOptions, In, IsNull, LessThan, MoreThanOrEqual } from 'typeorm';
import { ServerSettings } from '../settings/server-settings.js';

const HOUR_MS = 3_600_000;
/** Small, since other writes wait meanwhile. */
const BATCH = 100;

interface Steps<Row> {
  /** The ids that must stay. The query then needs an order. */
  spare?: (rows: Row[]) => Promise<unknown[]>;
  /** Runs before the others go. */
  first?: (rows: Row[]) => Promise<void>;
}

/** Deletes what is older than the settings keep. Replicas may all do so: a second pass finds nothing. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger(Retention.name);
  private hourly?: NodeJS.Timeout;

  constructor(
    private readonly settings: ServerSettings,
    private readonly source: DataSource,
    private readonly database: Database,
    private readonly closer: SessionCloser,
    private readonly agentWork: AgentWork,
    private readonly attempts: Attempts,
    private readonly drain: Drain,
  ) {}

  onApplicationBootstrap(): void {
    const run = (): void =>
      void this.sweep().catch((error: unknown) => this.logger.warn(`A sweep failed: ${errorMessage(error)}`));
    this.hourly = setInterval(run, HOUR_MS).unref();
    run();
  }

  onModuleDestroy(): void {
    clearInterval(this.hourly);
  }

  private async sweep(): Promise<void> {
    const { AUDIT_RETENTION_DAYS: auditDays, SESSION_RETENTION_DAYS: sessionDays } = this.settings;
    const ago = (days: number): number => Date.now() - days * 24 * HOUR_MS;
    if (sessionDays !== undefined) await this.sweepSessions(ago(sessionDays));
    if (auditDays !== undefined) await this.sweepAudit(ago(auditDays));
  }

  private async sweepSessions(cutoff: number): Promise<void> {
    // A task learns its outcome from its job, so it must do that before the job goes.
    await this.attempts.settle();
    await this.inBatches(
      Session,
      { where: { lastActiveAt: LessThan(cutoff) }, order: { lastActiveAt: 'ASC', id: 'ASC' } },
      { spare: (sessions) => this.usedSince(cutoff, sessions), first: (sessions) => this.forget(sessions) },
    );
    await this.inBatches(Job, { where: { sessionId: IsNull(), endedAt: LessThan(cutoff) } });
    await this.deleteRuns({ where: { sessionId: IsNull(), updatedAt: LessThan(cutoff) } });
    await this.dropUnusedDefinitions();
  }

  /** The second-person rule must still know whose agents have worked since any open session began. */
  private async sweepAudit(cutoff: number): Promise<void> {
    const openSince = (await this.source.manager.minimum(Session, 'createdAt', { closed: false })) ?? Infinity;
    await this.inBatches(
      AuditEntry,
      { where: { at: LessThan(cutoff) }, order: { at: 'ASC', id: 'ASC' } },
      { spare: (entries) => this.agentWork.lastAmong(entries.filter(({ at }) => at >= openSince)) },
    );
  }

  /** These leave no entry in a session's ledger, and so do not move its `lastActiveAt`. */
  private async usedSince(time: number, sessions: Session[]): Promise<(string | null)[]> {
    const { manager } = this.source;
    const [sessionId, since] = [In(sessions.map(({ id }) => id)), MoreThanOrEqual(time)];
    const select = { id: true, sessionId: true } as const;
    return [
      ...(await manager.find(WorkflowRun, { select, where: { sessionId, updatedAt: since } })),
      ...(await manager.find(SessionMessage, { select, where: { sessionId, createdAt: since } })),
      ...(await manager.find(Decision, { select, where: { sessionId, decidedAt: since } })),
    ].map((use) => use.sessionId);
  }

  private async dropUnusedDefinitions(): Promise<void> {
    const runs = await this.source.manager.find(WorkflowRun, { select: { id: true, sourceDigest: true } });
    const used = new Set(runs.map(({ sourceDigest }) => sourceDigest));
    for (const { digest } of await this.source.manager.find(PinnedSource, { select: { digest: true } })) {
      if (used.has(digest) || this.drain.hasBegun) continue;
      await this.database.write(async (manager) => {
        // A run may have started on them since.
        if (!(await manager.existsBy(WorkflowRun, { sourceDigest: digest })))
          await manager.delete(PinnedSource, { digest });
      });
    }
  }

  private async inBatches<Row extends { id: string | number }>(
    entity: EntityTarget<Row>,
    query: FindManyOptions<Row>,
    { spare, first }: Steps<Row> = {},
  ): Promise<void> {
    for (let skip = 0; !this.drain.hasBegun;) {
      const found = await this.source.manager.find(entity, { ...query, skip, take: BATCH });
      if (found.length === 0) return;
      const spared = new Set(await spare?.(found));
      const rows = found.filter(({ id }) => !spared.has(id));
      skip += found.length - rows.length;
      await first?.(rows);
      await this.database.write((manager) => manager.delete(entity, { id: In(rows.map(({ id }) => id)) }));
    }
  }

  /** Every domain's rows of these sessions go with them, but for the audit's, which has a term of its own. */
  private async forget(sessions: Session[]): Promise<void> {
    for (const session of sessions.filter(({ closed }) => !closed))
      await this.closer.close(session, AbortSignal.timeout(10_000));
    await this.deleteRuns({ where: { sessionId: In(sessions.map(({ id }) => id)) } });
    await this.deleteBy('sessionId', sessions);
  }

  private deleteRuns(query: FindManyOptions<WorkflowRun>): Promise<void> {
    return this.inBatches(WorkflowRun, query, { first: (runs) => this.deleteBy('runId', runs) });
  }

  private async deleteBy(column: string, owners: { id: string }[]): Promise<void> {
    const where = { [column]: In(owners.map(({ id }) => id)) };
    for (const metadata of this.source.entityMetadatas) {
      if (metadata.target === AuditEntry || !metadata.hasColumnWithPropertyPath(column)) continue;
      await this.database.write((manager) => manager.delete(metadata.target, where));
    }
  }
}
