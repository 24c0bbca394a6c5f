import { Database, Lookups, type Reader } from '@farhand/database';
import { Project } from '@farhand/projects';
import { DAY_MS, DomainError, errorMessage, releaseBaseline, sessionsHeld } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type FindOptionsWhere, In } from 'typeorm';
import type { z } from 'zod';
import { Session } from './session.entity.js';
import { UnreleasedBaseline } from './unreleased-baseline.entity.js';

const UNKNOWN_KEPT_MS = 60 * DAY_MS;

type Held = z.output<typeof sessionsHeld.payload>;

/** Closes sessions, and has each one's runner let go of its opening snapshot: now, or when it next connects. */
@Injectable()
export class SessionCloser implements OnModuleInit {
  private readonly logger = new Logger(SessionCloser.name);

  constructor(
    private readonly lookups: Lookups,
    @InjectRepository(Session) private readonly sessions: Reader<Session>,
    private readonly database: Database,
    private readonly hub: RunnerHub,
  ) {}

  onModuleInit(): void {
    const warn = (error: unknown): void =>
      this.logger.warn(`Could not release a runner's baselines: ${errorMessage(error)}`);
    this.hub.onConnect((runnerKey) => {
      // The runner need not wait for this to be ready.
      this.releaseAll(runnerKey).catch(warn);
      return Promise.resolve();
    });
    this.hub.events(sessionsHeld).subscribe(({ runnerKey, payload }) => {
      this.releaseForgotten(runnerKey, payload).catch(warn);
    });
  }

  /** With `ifStill`, it closes the session as idle, and only if its row still fits that. Says whether it did. */
  async close(
    { id, projectKey }: Pick<Session, 'id' | 'projectKey'>,
    signal: AbortSignal,
    { ifStill }: { ifStill?: FindOptionsWhere<Session> } = {},
  ): Promise<boolean> {
    const { isClosed, baseline } = await this.database.transaction([`session ${id}`], async (manager) => {
      const { affected } = ifStill
        ? await manager.update(Session, { ...ifStill, id, closed: false }, { closed: true, closedAsIdle: true })
        : await manager.update(Session, { id }, { closed: true });
      const project = affected && projectKey !== null && (await manager.findOneBy(Project, { key: projectKey }));
      if (!project) return { isClosed: Boolean(affected) };
      const { runnerKey, localId, root } = project;
      const baseline = { id, runnerKey, localId, root, createdAt: Date.now() };
      await manager.upsert(UnreleasedBaseline, baseline, ['id']);
      return { isClosed: true, baseline };
    });
    if (baseline) await this.release(baseline, signal);
    return isClosed;
  }

  /**
   * For what no release reached: sessions that the first stored format closed, or that a restore lost. One that this
   * server does not know may be open on another that the runner also dials, so it gets time.
   */
  private async releaseForgotten(runnerKey: string, { localId, root, sessions }: Held): Promise<void> {
    const where = { id: In(sessions.map(({ id }) => id)) };
    const known = await this.sessions.find({ select: { id: true, closed: true }, where });
    const isClosed = new Map(known.map(({ id, closed }) => [id, closed]));
    for (const { id, idleMs } of sessions)
      if (isClosed.get(id) ?? idleMs > UNKNOWN_KEPT_MS) await this.release({ id, runnerKey, localId, root });
  }

  private async releaseAll(runnerKey: string): Promise<void> {
    for (const baseline of await this.lookups.all(UnreleasedBaseline, { runnerKey })) await this.release(baseline);
  }

  private async release(baseline: Omit<UnreleasedBaseline, 'createdAt'>, signal?: AbortSignal): Promise<void> {
    if (!this.hub.isOnline(baseline.runnerKey)) return;
    try {
      await this.hub.call(baseline, releaseBaseline, { sessionId: baseline.id }, signal);
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      if (error.kind !== 'unknown_project') return;
    }
    await this.database.write((manager) => manager.delete(UnreleasedBaseline, { id: baseline.id }));
  }
}
