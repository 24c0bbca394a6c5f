import { ProjectDirectory } from '@farhand/projects';
import { RunnerHub } from '@farhand/runners';
import { ActivityFeed, type CallListener, CallObserver, type FinishedCall, type ToolCall } from '@farhand/tooling';
import { Injectable, type OnModuleInit } from '@nestjs/common';

/** Longer than a page waits between two questions. */
const MEMORY_MS = 60_000;

/** Tells an open console when to look again. It asks by long polls, which pass through tunnels that a stream does not. */
@Injectable()
@CallObserver()
export class Changes implements CallListener, OnModuleInit {
  /** In the order of their times. */
  private readonly touchedAt = new Map<string, number>();

  constructor(
    private readonly activity: ActivityFeed,
    private readonly projects: ProjectDirectory,
    private readonly hub: RunnerHub,
  ) {}

  onModuleInit(): void {
    this.activity.touched.subscribe((key) => {
      this.touchedAt.delete(key);
      this.touchedAt.set(key, Date.now());
      for (const [oldest, at] of this.touchedAt) {
        if (at > Date.now() - MEMORY_MS) break;
        this.touchedAt.delete(oldest);
      }
    });
    this.hub.disconnected.subscribe((runnerKey) => this.activity.touch(runnerKey));
  }

  afterCall({ spec, call, sessions }: FinishedCall): Promise<undefined> {
    if (spec.effect !== 'read' || sessions.length > 0) this.activity.touch(call.project?.key ?? call.principal.ownerId);
    return Promise.resolve(undefined);
  }

  /** Resolves with the time, once something that the person can see has changed since `since`, or the wait is over. */
  async after(since: number, { principal, waitUntil, signal }: ToolCall): Promise<number> {
    const projects = await this.projects.visibleTo(principal);
    const keys = new Set([principal.ownerId, ...projects.flatMap(({ key, runnerKey }) => [key, runnerKey])]);
    const isBehind = since < Date.now() - MEMORY_MS || [...keys].some((key) => (this.touchedAt.get(key) ?? 0) >= since);
    if (!isBehind) await this.activity.next(keys, waitUntil, signal);
    return Date.now();
  }
}
