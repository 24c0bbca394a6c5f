import { TimeColumn } from '@farhand/database';
import { Destination, RevisionChanges, RevisionFile } from '@farhand/protocol';
import type { EvidenceView } from '@farhand/view-models';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** A session's changes at one fingerprint, with what was then known of them. It never changes. */
@Entity('revisions')
@Index('revisions_order', ['sessionId', 'number'], { unique: true })
export class Revision {
  /** Tools know it as `sealed_diff_id`. */
  @PrimaryColumn('text') id!: string;
  @Column('text') projectKey!: string;
  @Column('text') sessionId!: string;
  @Column('integer') number!: number;
  @Column('text') fingerprint!: string;
  @Column('simple-json') changes!: RevisionChanges;
  @Column('simple-json') evidence!: EvidenceView;
  @Column('simple-json', { nullable: true }) summary!: string | null;
  @Column('simple-json', { nullable: true }) destination!: Destination | null;
  /** The person who made it, if no finish did. */
  @Column('text', { nullable: true }) madeBy!: string | null;
  @TimeColumn() createdAt!: number;
}

/** Without its list of files, which can be long. */
export type RevisionHead = Omit<Revision, 'changes'>;

/** A rename has two. */
export function pathsOf({ path, from }: RevisionFile): string[] {
  return from === undefined ? [path] : [path, from];
}
