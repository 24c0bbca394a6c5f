import { TimeColumn } from '@farhand/database';
import type { Principal, Profile } from '@farhand/tooling';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

export const ACCESS_TOOL = 'request_access';

/** A call that waits for a person, exactly as it was made, and what became of it. */
@Entity('approvals')
@Index('approvals_project', ['projectKey', 'state'])
@Index('approvals_owner', ['ownerId', 'state'])
@Index('approvals_age', ['expiresAt'])
export class Approval {
  @PrimaryColumn('text') id!: string;
  @Column('text') ownerId!: string;
  @Column('simple-json') principal!: Principal;
  @Column('text') profile!: Profile;
  /** Where it is listed: the first of `projectKeys`. */
  @Column('text') projectKey!: string;
  /** Those whose policies ask. */
  @Column('simple-json') projectKeys!: string[];
  @Column('text', { nullable: true }) sessionId!: string | null;
  @Column('text') tool!: string;
  @Column('text') summary!: string;
  /** JSON, the arguments with their `_background`. Both can be large, so a list leaves them out. */
  @Column('text', { select: false }) arguments!: string;
  @Column('text', { nullable: true, select: false }) result!: string | null;
  /** The same for a resend of the same call. */
  @Column('text') digest!: string;
  /** `deferred`: it is approved, and waits for its runner. */
  @Column('text') state!: 'waiting' | 'deferred' | 'approved' | 'denied' | 'done';
  @Column('text', { nullable: true }) answeredBy!: string | null;
  @Column('text', { nullable: true }) note!: string | null;
  @TimeColumn() createdAt!: number;
  /** For the answer, the runner or the result, whichever is awaited. Until then a refusal also holds for a resend. */
  @TimeColumn() expiresAt!: number;

  /** It asks to widen the sandbox. It is never run: the runner's owner grants it. */
  get asksForAccess(): boolean {
    return this.tool === ACCESS_TOOL;
  }

  get status(): Approval['state'] | 'expired' | 'interrupted' {
    if (this.expiresAt > Date.now()) return this.state;
    return this.state === 'waiting' || this.state === 'deferred'
      ? 'expired'
      : this.state === 'approved'
        ? 'interrupted'
        : this.state;
  }
}
