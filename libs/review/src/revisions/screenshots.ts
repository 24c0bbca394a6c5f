import { Database, type Reader } from '@farhand/database';
import { DomainError, caseless, newId, oneLine, redact, sessionChanges } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { SessionCall } from '@farhand/tooling';
import type { ScreenshotView } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { LessThanOrEqual } from 'typeorm';
import type { Revision } from './revision.entity.js';
import { Screenshot } from './screenshot.entity.js';

const MAX_PER_SESSION = 20;

/** The pictures on a session's revisions. One stays on later revisions until another has its caption. */
@Injectable()
export class Screenshots {
  constructor(
    @InjectRepository(Screenshot) private readonly screenshots: Reader<Screenshot>,
    private readonly database: Database,
    private readonly hub: RunnerHub,
  ) {}

  /** Keeps it for the next revision. */
  async keep(
    { project, session, signal }: SessionCall,
    picture: Pick<Screenshot, 'caption' | 'url' | 'data'>,
  ): Promise<void> {
    const sessionId = session.id;
    const caption = oneLine(redact(picture.caption)).normalize();
    const { fingerprint } = await this.hub.call(project, sessionChanges, { sessionId, maxFiles: 0 }, signal);
    await this.database.transaction([`review ${sessionId}`], async (manager) => {
      const kept = await manager.find(Screenshot, {
        select: { id: true, caption: true, revision: true },
        where: { sessionId },
      });
      const replaced = kept.find((other) => other.revision === null && caseless(other.caption) === caseless(caption));
      if (replaced) await manager.delete(Screenshot, { id: replaced.id });
      else if (kept.length >= MAX_PER_SESSION)
        throw new DomainError(
          'too_large',
          `A session keeps ${MAX_PER_SESSION} screenshots.`,
          'Leave caption out, or repeat one from since the last finish to replace that picture.',
        );
      const [id, url] = [newId('wc_shot_'), redact(picture.url)];
      await manager.insert(Screenshot, {
        id,
        sessionId,
        caption,
        url,
        fingerprint,
        data: picture.data,
        takenAt: Date.now(),
      });
    });
  }

  /** Oldest first. */
  async on({ sessionId, number, fingerprint }: Revision): Promise<ScreenshotView[]> {
    const rows = await this.screenshots.find({
      select: { id: true, caption: true, url: true, fingerprint: true, takenAt: true },
      where: { sessionId, revision: LessThanOrEqual(number) },
      order: { takenAt: 'ASC' },
    });
    const latest = new Map(rows.map((row) => [caseless(row.caption), row]));
    return [...latest.values()].map(({ id, caption, url, takenAt, ...row }) => ({
      ...{ id, caption, url },
      taken_at: takenAt,
      is_current: row.fingerprint === fingerprint,
    }));
  }

  async image(sessionId: string, id: string): Promise<Buffer> {
    const found = await this.screenshots.findOneBy({ sessionId, id });
    if (!found) throw new DomainError('not_found', 'The session has no such screenshot.', 'Open its latest revision.');
    return Buffer.from(found.data, 'base64');
  }
}
