import type { Reader } from '@farhand/database';
import { ToolRegistry } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, IsNull, MoreThanOrEqual, Not } from 'typeorm';
import { AuditEntry } from './audit-entry.entity.js';

/** What the audit knows of the edits and commands of each user's agents. */
@Injectable()
export class AgentWork {
  constructor(
    @InjectRepository(AuditEntry) private readonly entries: Reader<AuditEntry>,
    private readonly registry: ToolRegistry,
  ) {}

  /** A call that failed counts, since it may have changed files first. One that was denied or parked does not. */
  wasDoneBy(actor: string, projectIds: string[], since: number): Promise<boolean> {
    const actions = this.registry
      .all()
      .filter(({ spec }) => spec.effect !== 'read' && spec.effect !== 'record' && !spec.needsNoApproval)
      .map(({ spec }) => `tool.${spec.name}`);
    return this.entries.existsBy({
      actor,
      // A person in the console presents none.
      credentialId: Not(IsNull()),
      project: In(projectIds),
      at: MoreThanOrEqual(since),
      action: In(actions),
      outcome: In(['ok', 'failed']),
    });
  }
}
