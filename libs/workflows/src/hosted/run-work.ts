import { type Work, workOf } from '@farhand/review';
import { Sessions } from '@farhand/sessions';
import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { RunStore } from '../runs/run-store.js';
import type { WorkflowRun } from '../runs/run.entity.js';

/** The columns that say where a run's work came from. */
export const ORIGIN = { id: true, ownerId: true, parentId: true, sessionId: true, createdAt: true } as const;
type Origin = Pick<WorkflowRun, keyof typeof ORIGIN>;

/** The work that a person answers for at a run's checkpoint: the run's own, its ancestors', and all their sessions'. */
@Injectable()
export class RunWork {
  constructor(
    private readonly store: RunStore,
    private readonly sessions: Sessions,
  ) {}

  async of(run: Origin): Promise<Required<Work>> {
    const runs = await this.withAncestors(run);
    const opened = await this.store.events.findBy({ runId: In(runs.map(({ id }) => id)), type: 'worktree_opened' });
    const sessions = await this.sessions.byIds([
      ...runs.flatMap(({ sessionId }) => sessionId ?? []),
      ...opened.map(({ data }) => String(data.session_id)),
    ]);
    const parts = [
      ...runs.map(({ ownerId, createdAt }) => ({ authorIds: [ownerId], since: createdAt })),
      ...sessions.map(workOf),
    ];
    return {
      authorIds: parts.flatMap(({ authorIds }) => authorIds),
      since: Math.min(...parts.map(({ since }) => since)),
    };
  }

  private async withAncestors(run: Origin): Promise<Origin[]> {
    const line = [run];
    // Resuming a child gives it a new parent, so the line can come back to itself.
    for (let { parentId } = run; parentId !== null && !line.some(({ id }) => id === parentId);) {
      const parent = await this.store.runs.findOne({ select: ORIGIN, where: { id: parentId } });
      if (!parent) break;
      line.push(parent);
      ({ parentId } = parent);
    }
    return line;
  }
}
