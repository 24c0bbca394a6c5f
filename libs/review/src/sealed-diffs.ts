import { Database, type Reader } from '@farhand/database';
import {
  type ChangeList,
  DiffPage,
  type DiffRequest,
  type DiffResult,
  DomainError,
  type SessionChanges,
  isSelected,
  listingFor,
  readDiff,
  totalsOf,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectHandle, SessionCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { In } from 'typeorm';
import { SealedDiff } from './sealed-diff.entity.js';

const SEALED = { withText: true, maxBytes: 1024 * 1024, maxFiles: 2000 };
const SEALS_PER_SESSION = 20;
const WITHOUT_TEXT = { id: true, fingerprint: true, changes: true, truncated: true } as const;

export interface Seal {
  id: string;
  fingerprint: string;
  changes: ChangeList;
  truncated: boolean;
}

/** Sessions' diffs, kept on the server so that they can be read while the runner is away. */
@Injectable()
export class SealedDiffs {
  constructor(
    @InjectRepository(SealedDiff) private readonly diffs: Reader<SealedDiff>,
    private readonly database: Database,
    private readonly hub: RunnerHub,
  ) {}

  /**
   * Seals the diff that `changes` lists, unless there is none. It does not count as a review. Fails with
   * `snapshot_changed` if the source is no longer at that fingerprint.
   */
  async seal(call: SessionCall, { baseline, fingerprint, total }: SessionChanges): Promise<Seal | undefined> {
    if (baseline.tree === undefined || total === 0) return undefined;
    const sessionId = call.session.id;
    const digest = createHash('sha256').update(`${sessionId} ${baseline.tree} ${fingerprint}`).digest('base64url');
    const id = `wc_diff_${digest.slice(0, 16)}`;
    const known = await this.diffs.findOne({ select: WITHOUT_TEXT, where: { id } });
    if (known) {
      await this.database.write((manager) => manager.update(SealedDiff, { id }, { sealedAt: Date.now() }));
      return known;
    }
    const comparison = { kind: 'session', sessionId } as const;
    const diff = await this.hub.call(call.project, readDiff, { ...SEALED, comparison }, call.signal);
    if (diff.fingerprint !== fingerprint) {
      throw new DomainError('snapshot_changed', 'The source changed while its diff was being sealed.', 'Retry.');
    }
    const { files, additions, deletions, sections } = diff;
    const changes = { files, total: diff.total, additions, deletions };
    const seal = { id, fingerprint, changes, truncated: diff.next !== undefined };
    await this.store({
      ...seal,
      sections,
      sessionId,
      projectKey: call.project.key,
      baseline: baseline.tree,
      sealedAt: Date.now(),
    });
    return seal;
  }

  async latest(sessionId: string): Promise<Seal | undefined> {
    const select = { ...WITHOUT_TEXT, sealedAt: true };
    return (await this.diffs.findOne({ select, where: { sessionId }, order: { sealedAt: 'DESC' } })) ?? undefined;
  }

  async page(project: ProjectHandle, id: string, request: DiffRequest): Promise<DiffResult> {
    const sealed = await this.diffs.findOneBy({ id, projectKey: project.key });
    if (!sealed) {
      throw new DomainError(
        'unknown_sealed_diff',
        `The project has no sealed diff ${id}.`,
        'finish_coding_task gives the id.',
      );
    }
    const paths = request.paths.map((path) => posix.normalize(path).replace(/\/$/, ''));
    const snapshot = createHash('sha256')
      .update(JSON.stringify([id, paths]))
      .digest('base64url')
      .slice(0, 12);
    if (request.from && request.from.snapshot !== snapshot) {
      throw new DomainError(
        'snapshot_changed',
        'That continuation is for another diff.',
        'Start again from the first page.',
      );
    }
    const selected = sealed.changes.files.filter((file) => isSelected(file, paths));
    const stored = sealed.sections.filter((section) => isSelected(section, paths));
    const { files, textBytes } = listingFor(selected, snapshot, request);
    const page = new DiffPage({ ...request, maxBytes: textBytes });
    const sections: DiffResult['sections'] = [];
    let { file, offset } = request.from ?? { file: 0, offset: 0 };
    for (const section of stored.slice(file)) {
      const { text, reached } = page.take(section.text, offset);
      sections.push({ ...section, text });
      [file, offset] = reached < section.text.length ? [file, reached] : [file + 1, 0];
      if (page.isFull) break;
    }
    return {
      ...(paths.length > 0 ? totalsOf(selected) : sealed.changes),
      files,
      sections,
      hunks: page.hunks,
      next: file < stored.length ? { snapshot, file, offset } : undefined,
      caveat: sealed.truncated ? 'Only the first megabyte of this diff was sealed.' : undefined,
      hidden: 0,
      reviewed: [],
    };
  }

  private async store(diff: Pick<SealedDiff, keyof SealedDiff>): Promise<void> {
    await this.database.transaction(async (manager) => {
      if (await manager.existsBy(SealedDiff, { id: diff.id })) return;
      await manager.insert(SealedDiff, diff);
      const where = { sessionId: diff.sessionId };
      const all = await manager.find(SealedDiff, { select: { id: true }, where, order: { sealedAt: 'DESC' } });
      const old = all.slice(SEALS_PER_SESSION).map(({ id }) => id);
      if (old.length > 0) await manager.delete(SealedDiff, { id: In(old) });
    });
  }
}
