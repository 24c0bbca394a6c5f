import { Database, type Reader } from '@farhand/database';
import { DomainError, SideBySide, newId, redact, sealRevision } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectHandle, SessionCall } from '@farhand/tooling';
import { Clearances } from '@farhand/validation';
import type { EvidenceView, RevisionRow } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type EntityManager, In, IsNull } from 'typeorm';
import { ReviewComment } from '../comments/review-comment.entity.js';
import { Decision } from '../decisions/decision.entity.js';
import { verdictOf, withClearances } from './evidence.js';
import { RevisionText } from './revision-text.entity.js';
import { RevisionTexts } from './revision-texts.js';
import { Revision, type RevisionHead } from './revision.entity.js';
import { Screenshot } from './screenshot.entity.js';

/** Beyond these, only those stay that a person has judged or commented on. */
const LATEST_KEPT = 50;
const TEXTS_AT_ONCE = 100;
const HEAD = {
  id: true,
  projectKey: true,
  sessionId: true,
  number: true,
  fingerprint: true,
  evidence: true,
  summary: true,
  destination: true,
  madeBy: true,
  createdAt: true,
} as const;

interface Finish {
  fingerprint: string;
  evidence: EvidenceView;
  /** The files that the evidence's departures name, by key. */
  sides: Map<string, SideBySide>;
  summary?: string;
}

/** What people review. A revision is whole on the server, so it needs neither the runner nor an open session. */
@Injectable()
export class Revisions {
  constructor(
    @InjectRepository(Revision) private readonly revisions: Reader<Revision>,
    private readonly texts: RevisionTexts,
    private readonly clearances: Clearances,
    private readonly database: Database,
    private readonly hub: RunnerHub,
  ) {}

  /**
   * The session's next revision, or its latest if that says the same. Making one does not count as the agent's review.
   * Rejects with `snapshot_changed` if the source has left the fingerprint.
   */
  async make({ project, session, principal, signal }: SessionCall, finish: Finish): Promise<Revision> {
    const { fingerprint, evidence, sides } = finish;
    const sessionId = session.id;
    const input = {
      sessionId,
      fingerprint,
      knownKeys: await this.texts.keysOf(sessionId),
      summary: finish.summary && redact(finish.summary),
    };
    const { changes, texts, summary, destination = null } = await this.hub.call(project, sealRevision, input, signal);
    const cleared = await this.clearances.of(sessionId);
    const rows = [...texts, ...sides].map(([key, body]) => ({ sessionId, key, body }));

    return this.database.transaction([`review ${sessionId}`], async (manager) => {
      const latest = await manager.findOne(Revision, { where: { sessionId }, order: { number: 'DESC' } });
      // A claim holds for as long as the source that it was made about.
      const claim = summary ?? (latest?.fingerprint === fingerprint ? latest.summary : null);
      const content = { fingerprint, changes, evidence, summary: claim };
      const said = ({ fingerprint, changes, evidence, summary }: typeof content): string =>
        JSON.stringify([fingerprint, changes, evidence, summary]);
      const unshown = { sessionId, revision: IsNull() };
      if (latest && said(latest) === said(content) && !(await manager.existsBy(Screenshot, unshown))) return latest;

      // Finishing again, as after a person has cleared something, must not undo their acceptance of the same work.
      const isAsJudged =
        latest?.fingerprint === fingerprint &&
        latest.summary === claim &&
        verdictOf(withClearances(latest.evidence, cleared)) === verdictOf(evidence);
      if (isAsJudged && (await manager.existsBy(Decision, { sessionId, revision: latest.number, verdict: 'accepted' })))
        return latest;

      const revision = manager.create(Revision, {
        ...{ ...content, id: newId('wc_diff_'), projectKey: project.key, sessionId, destination },
        number: (latest?.number ?? 0) + 1,
        madeBy: principal.isPerson ? principal.name : null,
        createdAt: Date.now(),
      });
      await manager.insert(Revision, revision);
      await manager.update(Screenshot, unshown, { revision: revision.number });
      for (let at = 0; at < rows.length; at += TEXTS_AT_ONCE)
        await manager
          .createQueryBuilder()
          .insert()
          .into(RevisionText)
          .values(rows.slice(at, at + TEXTS_AT_ONCE))
          .orIgnore()
          .execute();
      await dropOld(manager, revision);
      return revision;
    });
  }

  /** Newest first, with the evidence as it stands. */
  async of(sessionId: string): Promise<RevisionHead[]> {
    return this.standing(await this.revisions.find({ select: HEAD, where: { sessionId }, order: { number: 'DESC' } }));
  }

  /** With the evidence as it stands. */
  async requested(requests: { sessionId: string; revision: number }[]): Promise<RevisionHead[]> {
    const where = requests.map(({ sessionId, revision }) => ({ sessionId, number: revision }));
    return where.length === 0 ? [] : this.standing(await this.revisions.find({ select: HEAD, where }));
  }

  async latest(sessionId: string): Promise<Revision | undefined> {
    return (await this.revisions.findOne({ where: { sessionId }, order: { number: 'DESC' } })) ?? undefined;
  }

  /** With the evidence as it stands. */
  async numbered(sessionId: string, number: number): Promise<Revision> {
    const found =
      Number.isSafeInteger(number) && number < 2 ** 31 ? await this.revisions.findBy({ sessionId, number }) : [];
    const [revision] = await this.standing(found);
    if (!revision) throw new DomainError('not_found', 'The session has no such revision.', 'Open its latest.');
    return revision;
  }

  async withId(project: ProjectHandle, id: string): Promise<Revision> {
    const revision = await this.revisions.findOneBy({ id, projectKey: project.key });
    if (revision) return revision;
    throw new DomainError(
      'unknown_sealed_diff',
      `The project has no sealed diff ${id}.`,
      'finish_coding_task gives the id.',
    );
  }

  private async standing<Row extends RevisionHead>(rows: Row[]): Promise<Row[]> {
    const clearedIn = await this.clearances.in([...new Set(rows.map(({ sessionId }) => sessionId))]);
    return rows.map((row) => ({ ...row, evidence: withClearances(row.evidence, clearedIn(row.sessionId)) }));
  }
}

export function viewRevision({ number, fingerprint, evidence, createdAt, madeBy }: RevisionHead): RevisionRow {
  return { number, fingerprint, state: evidence.acceptance.state, created_at: createdAt, made_by: madeBy ?? undefined };
}

async function dropOld(manager: EntityManager, { sessionId, number: latest }: Revision): Promise<void> {
  const number = latest - LATEST_KEPT;
  const mention = { sessionId, revision: number };
  if (number < 1 || (await manager.existsBy(Decision, mention)) || (await manager.existsBy(ReviewComment, mention)))
    return;
  const keysOf = ({ changes, evidence }: Revision): string[] => [
    ...changes.files.map(({ key }) => key),
    ...evidence.departures.flatMap(({ side_keys = [] }) => side_keys),
  ];
  const all = await manager.findBy(Revision, { sessionId });
  const needed = new Set(all.filter((revision) => revision.number !== number).flatMap(keysOf));
  const spare = all
    .filter((revision) => revision.number === number)
    .flatMap(keysOf)
    .filter((key) => !needed.has(key));
  await manager.delete(Revision, { sessionId, number });
  await manager.delete(RevisionText, { sessionId, key: In(spare) });
}
