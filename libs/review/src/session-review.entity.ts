import { TimeColumn } from '@farhand/database';
import type { ReviewedPart } from '@farhand/protocol';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

const MAX_VERSIONS = 20_000;

/** What a session has been shown of its own changes at one fingerprint. */
@Entity('session_reviews')
@Index('session_reviews_source', ['sessionId', 'fingerprint'], { unique: true })
export class SessionReview {
  @PrimaryColumn('text') id!: string;
  @Column('text') sessionId!: string;
  @Column('text') fingerprint!: string;
  /** The paths whose diffs were delivered whole. */
  @Column('simple-json') paths!: string[];
  /** The versions of files whose diffs were delivered whole, at this fingerprint or an earlier one. */
  @Column('simple-json', { default: '[]' }) versions!: string[];
  /** How far each unfinished diff has been delivered from its start, by its id. */
  @Column('simple-json') progress!: [string, number][];
  @TimeColumn() updatedAt!: number;

  /** A part counts only if all before it was delivered too. */
  add(parts: ReviewedPart[]): void {
    const paths = new Set(this.paths);
    const versions = new Set(this.versions);
    const progress = new Map(this.progress);
    for (const part of parts) {
      const reached = progress.get(part.diffId) ?? 0;
      if (part.from > reached) continue;
      if (part.isLast) {
        for (const path of part.paths) paths.add(path);
        if (part.version !== undefined) versions.add(part.version);
        progress.delete(part.diffId);
      } else progress.set(part.diffId, Math.max(reached, part.to));
    }
    this.paths = [...paths];
    this.versions = [...versions].slice(-MAX_VERSIONS);
    this.progress = [...progress];
  }
}
