import type { Reader } from '@farhand/database';
import { ToolRegistry } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type FindOptionsWhere, In, IsNull, MoreThan, MoreThanOrEqual, Not } from 'typeorm';
import { AuditEntry } from './audit-entry.entity.js';

/** What the audit knows of the edits and commands of each user's agents. */
@Injectable()
export class AgentWork {
  constructor(
    @InjectRepository(AuditEntry) private readonly entries: Reader<AuditEntry>,
    private readonly registry: ToolRegistry,
  ) {}

  wasDoneBy(actor: string, projectIds: string[], since: number): Promise<boolean> {
    return this.entries.existsBy({ ...this.work(), actor, project: In(projectIds), at: MoreThanOrEqual(since) });
  }

  /** The ids of the entries among these that `wasDoneBy` rests on: each actor's last work in a project. */
  async lastAmong(entries: AuditEntry[]): Promise<number[]> {
    const work = this.work();
    const where = { ...work, id: In(entries.map(({ id }) => id)) };
    const works = await this.entries.find({ where, order: { at: 'ASC', id: 'ASC' } });
    const latest = new Map(works.map((entry) => [JSON.stringify([entry.actor, entry.project]), entry]));
    const ids: number[] = [];
    for (const { id, actor, project, at } of latest.values()) {
      if (actor === null || project === null) continue;
      const later = { ...work, actor, project, id: MoreThan(id), at: MoreThanOrEqual(at) };
      if (!(await this.entries.existsBy(later))) ids.push(id);
    }
    return ids;
  }

  /** A call that failed counts, since it may have changed files first. One that was denied or parked does not. */
  private work(): FindOptionsWhere<AuditEntry> {
    const actions = this.registry
      .all()
      .filter(({ spec }) => spec.effect !== 'read' && spec.effect !== 'record' && !spec.needsNoApproval)
      .map(({ spec }) => `tool.${spec.name}`);
    // A person in the console presents no credential.
    return { credentialId: Not(IsNull()), action: In(actions), outcome: In(['ok', 'failed']) };
  }
}
