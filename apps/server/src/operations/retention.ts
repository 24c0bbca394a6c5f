import { AuditEntry } from '@farhand/audit';
import { Drain } from '@farhand/cluster';
import { Database } from '@farhand/database';
import { Job } from '@farhand/jobs';
import { DomainError, errorMessage } from '@farhand/protocol';
import { Session, Sessions } from '@farhand/sessions';
import { ProjectAccess } from '@farhand/tooling';
import { PinnedSource, WorkflowRun } from '@farhand/workflows';
import { Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { DataSource, type EntityTarget, type FindOptionsWhere, In, IsNull, LessThan } from 'typeorm';
import { ServerSettings } from '../settings/server-settings.js';

const HOUR_MS = 3_600_000;
/** Small, since other writes wait meanwhile. */
const BATCH = 100;

/** Deletes what is older than the settings keep. Replicas may all do so: a second pass finds nothing. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger(Retention.name);
  private hourly?: NodeJS.Timeout;

  constructor(
    private readonly settings: ServerSettings,
    private readonly source: DataSource,
    private readonly database: Database,
    private readonly sessions: Sessions,
    private readonly projects: ProjectAccess,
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
    const before = (days: number): ReturnType<typeof LessThan<number>> => LessThan(Date.now() - days * 24 * HOUR_MS);
    if (auditDays !== undefined) await this.inBatches(AuditEntry, { at: before(auditDays) });
    if (sessionDays === undefined) return;
    await this.inBatches(Session, { lastActiveAt: before(sessionDays) }, (sessions) => this.forget(sessions));
    await this.inBatches(Job, { sessionId: IsNull(), endedAt: before(sessionDays) });
    const idleRuns = { sessionId: IsNull(), updatedAt: before(sessionDays) };
    await this.inBatches(WorkflowRun, idleRuns, (runs) => this.deleteBy('runId', runs));
    await this.dropUnusedDefinitions();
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
    where: FindOptionsWhere<Row>,
    first?: (rows: Row[]) => Promise<void>,
  ): Promise<void> {
    while (!this.drain.hasBegun) {
      const rows = await this.source.manager.find(entity, { where, take: BATCH });
      if (rows.length === 0) return;
      await first?.(rows);
      await this.database.write((manager) => manager.delete(entity, { id: In(rows.map(({ id }) => id)) }));
    }
  }

  /** Every domain's rows of these sessions go with them, but for the audit's, which has a term of its own. */
  private async forget(sessions: Session[]): Promise<void> {
    for (const session of sessions.filter(({ closed }) => !closed)) await this.releaseSnapshot(session);
    const sessionId = In(sessions.map(({ id }) => id));
    await this.inBatches(WorkflowRun, { sessionId }, (runs) => this.deleteBy('runId', runs));
    await this.deleteBy('sessionId', sessions);
  }

  private async deleteBy(column: string, owners: { id: string }[]): Promise<void> {
    const where = { [column]: In(owners.map(({ id }) => id)) };
    for (const metadata of this.source.entityMetadatas) {
      if (metadata.target === AuditEntry || !metadata.hasColumnWithPropertyPath(column)) continue;
      await this.database.write((manager) => manager.delete(metadata.target, where));
    }
  }

  private async releaseSnapshot(session: Session): Promise<void> {
    try {
      const project = session.projectKey === null ? undefined : await this.projects.byKey(session, session.projectKey);
      await this.sessions.close(session, project, AbortSignal.timeout(10_000));
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
    }
  }
}
