import { Database, Lookups } from '@farhand/database';
import { Project } from '@farhand/projects';
import { DomainError, errorMessage, releaseBaseline } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { Session } from './session.entity.js';
import { UnreleasedBaseline } from './unreleased-baseline.entity.js';

/** Closes sessions, and has each one's runner let go of its opening snapshot: now, or when it next connects. */
@Injectable()
export class SessionCloser implements OnModuleInit {
  private readonly logger = new Logger(SessionCloser.name);

  constructor(
    private readonly lookups: Lookups,
    private readonly database: Database,
    private readonly hub: RunnerHub,
  ) {}

  onModuleInit(): void {
    this.hub.onConnect((runnerKey) => {
      // The runner need not wait for this to be ready.
      this.releaseAll(runnerKey).catch((error: unknown) =>
        this.logger.warn(`Could not release a runner's baselines: ${errorMessage(error)}`),
      );
      return Promise.resolve();
    });
  }

  async close({ id, projectKey }: Pick<Session, 'id' | 'projectKey'>, signal: AbortSignal): Promise<void> {
    const baseline = await this.database.transaction([`session ${id}`], async (manager) => {
      await manager.update(Session, { id }, { closed: true });
      const project = projectKey === null ? null : await manager.findOneBy(Project, { key: projectKey });
      if (!project) return undefined;
      const baseline = { id, runnerKey: project.runnerKey, localId: project.localId, root: project.root };
      await manager.upsert(UnreleasedBaseline, baseline, ['id']);
      return baseline;
    });
    if (baseline) await this.release(baseline, signal);
  }

  private async releaseAll(runnerKey: string): Promise<void> {
    for (const baseline of await this.lookups.all(UnreleasedBaseline, { runnerKey })) await this.release(baseline);
  }

  private async release(baseline: UnreleasedBaseline, signal?: AbortSignal): Promise<void> {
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
