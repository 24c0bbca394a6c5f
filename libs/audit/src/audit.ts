import { Database, type Page, type Paging, type Reader, pageOf } from '@farhand/database';
import { clip, redact } from '@farhand/protocol';
import type { Actor } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { And, LessThan, MoreThan, MoreThanOrEqual } from 'typeorm';
import { AuditEntry, type Outcome } from './audit-entry.entity.js';

const TEXT_LENGTH = 500;

/** A caller is told that something does not exist whether it is hidden or mistyped, so both count. */
const DENIALS = new Set([
  'unauthorized',
  'insufficient_scope',
  'permission_denied',
  'policy_denied',
  'rate_limited',
  'session_guard_denied',
  'sensitive_path',
  'path_not_allowed',
  'unknown_project',
  'unknown_session_id',
  'unknown_agent',
  'job_not_found',
]);

export function isDenial(errorKind: string | undefined): boolean {
  return errorKind !== undefined && DENIALS.has(errorKind);
}

interface AuditEvent {
  by: Partial<Actor>;
  action: string;
  errorKind?: string;
  project?: string;
  sessionId?: string;
  target?: string;
  detail?: string;
}

export interface AuditFilter {
  actor?: string;
  credentialId?: string;
  action?: string;
  outcome?: Outcome;
  project?: string;
  target?: string;
  since?: number;
  until?: number;
}

@Injectable()
export class Audit {
  constructor(
    @InjectRepository(AuditEntry) private readonly entries: Reader<AuditEntry>,
    private readonly database: Database,
  ) {}

  /** Newest first. */
  list({ since = 0, until, ...exact }: AuditFilter, paging: Paging): Promise<Page<AuditEntry>> {
    const at = until === undefined ? since && MoreThanOrEqual(since) : And(MoreThanOrEqual(since), LessThan(until));
    return pageOf(this.entries, { where: { ...exact, at: at || undefined }, by: ['id'], descending: true }, paging);
  }

  /** Those that have an entry. It steps along the index, since DISTINCT would read every row. */
  async actions(): Promise<string[]> {
    const actions: string[] = [];
    for (;;) {
      const where = { action: MoreThan(actions.at(-1) ?? '') };
      const next = await this.entries.findOne({ select: { action: true }, where, order: { action: 'ASC' } });
      if (!next) return actions;
      actions.push(next.action);
    }
  }

  async record({ by, action, errorKind, project, sessionId, target, detail }: AuditEvent): Promise<void> {
    const entry = {
      at: Date.now(),
      actor: by.name,
      credentialId: by.credentialId,
      address: by.address,
      action,
      outcome: outcomeOf(errorKind),
      errorKind,
      project: safe(project),
      sessionId,
      target: safe(target),
      detail: safe(detail),
    } as const;
    // Every edit waits for this, and TypeORM spends longer building the statement than SQLite does running it.
    const values = Object.values(entry).map((value) => value ?? null);
    const columns = Object.keys(entry).map((name) => `"${name}"`);
    const sql = `INSERT INTO audit_entries (${columns.join()}) VALUES (${values.map((_, at) => `$${at + 1}`).join()})`;
    await this.database.write((manager) => manager.query(sql, values));
  }
}

function outcomeOf(errorKind: string | undefined): Outcome {
  if (errorKind === undefined) return 'ok';
  if (errorKind === 'approval_pending') return 'pending';
  return isDenial(errorKind) ? 'denied' : 'failed';
}

/** Redacted before the final cut, which could otherwise leave half a credential that no pattern knows. */
function safe(text: string | undefined): string | undefined {
  return text ? clip(redact(text.slice(0, TEXT_LENGTH * 10)).replace(/\p{Cc}/gu, ' '), TEXT_LENGTH) : undefined;
}
