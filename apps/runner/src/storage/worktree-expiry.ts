import { DAY_MS, DomainError, NOTICE_MS, projectsChanged } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { existsSync } from 'node:fs';
import { Outbox } from '../connection/outbox.js';
import { measure } from '../files/measure.js';
import { Git } from '../git/git.js';
import { LastUse } from '../projects/last-use.js';
import type { Project } from '../projects/project.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { RemoveWorktreeHandler, type Worktree } from '../worktrees/remove-worktree.handler.js';
import { Notices } from './notices.js';

const KEPT_DAYS = 60;

/** Removes a worktree that nobody uses, if that loses nothing. One that holds work is only ever pointed out. */
@Injectable()
export class WorktreeExpiry {
  constructor(
    private readonly lastUse: LastUse,
    private readonly snapshots: SnapshotStore,
    private readonly remover: RemoveWorktreeHandler,
    private readonly outbox: Outbox,
    private readonly notices: Notices,
  ) {}

  async expire(project: Project, worktree: Worktree): Promise<void> {
    const { top, branch } = worktree;
    const since = Date.now() - KEPT_DAYS * DAY_MS + NOTICE_MS;
    const isUsed = (): boolean => this.lastUse.of(project) > since;
    if (isUsed() || !existsSync(top) || (await lastCommitOrSwitch(top)) > since) {
      this.notices.withdraw(top);
      return;
    }
    const work = await this.workIn(project, worktree);
    if (work !== undefined) {
      this.notices.flag(
        top,
        `The worktree ${project.id} has long been unused, and stays until someone removes it. ${work}`,
      );
      return;
    }
    const what = `the unused worktree ${project.id}`;
    const describe = (date: string): string =>
      `On ${date} the runner removes ${what}, unless it is used. It holds no work that ${branch} lacks.`;
    if (!this.notices.announce(top, { noticeMs: NOTICE_MS, describe, usedAt: this.lastUse.of(project) }) || isUsed())
      return;
    const { keptBranch } = await this.remover.remove({ discardChanges: false }, { project });
    this.snapshots.forget(project.stateDir);
    this.outbox.emit(projectsChanged, {});
    this.notices.recordDeletion(top, keptBranch ? `${what}, whose commits are on ${keptBranch}` : what);
  }

  private async workIn(project: Project, worktree: Worktree): Promise<string | undefined> {
    if ((await this.snapshots.of(project).checkpoints.ids()).length > 0) return 'It has checkpoints.';
    try {
      await this.remover.requireRemovable(project, worktree);
      return undefined;
    } catch (error) {
      if (error instanceof DomainError) return error.message;
      throw error;
    }
  }
}

/** A person may work in it without the runner. */
async function lastCommitOrSwitch(top: string): Promise<number> {
  const reflog = await new Git(top).text(['rev-parse', '--path-format=absolute', '--git-path', 'logs/HEAD']);
  return (await measure(reflog)).changedAt;
}
