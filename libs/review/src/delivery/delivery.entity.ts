import { AcceptedRevision } from '@farhand/protocol';
import type { Principal } from '@farhand/tooling';
import type { DeliveryView } from '@farhand/view-models';
import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

export interface Order {
  branch: string;
  message: string;
  author: { name: string; email: string; isLocal: boolean };
  /** The remote's address as the person saw it. Without it, nothing is pushed. */
  pushTo?: string;
  /** The person has seen that the commit's own evidence is weaker than the revision's. */
  acceptsWeaker?: boolean;
  at: number;
}

export interface Progress extends DeliveryView {
  /** What the commit's note says, which a repeated push says again. */
  statement?: { claims: AcceptedRevision; note: string };
}

/** What the runner must still do about one acceptance, and what it has done. */
@Entity('deliveries')
@Index('deliveries_session', ['sessionId'])
@Index('deliveries_due', ['dueOn'])
export class Delivery {
  /** The acceptance's. */
  @PrimaryColumn('text') id!: string;
  @Column('text') sessionId!: string;
  /** The key of the runner, while there is work for it. */
  @Column('text', { nullable: true }) dueOn!: string | null;
  /** The person on whose word that is done. */
  @Column('simple-json', { nullable: true }) principal!: Principal | null;
  /** The runner has recorded the acceptance, and given its patch. */
  @Column('boolean') isKnown!: boolean;
  /** Why it could not. */
  @Column('text', { nullable: true }) problem!: string | null;
  /** The digest of the findings that the reviewer said are no secrets. */
  @Column('text', { nullable: true }) notSecret!: string | null;
  @Column('simple-json', { nullable: true }) order!: Order | null;
  @Column('simple-json', { nullable: true }) progress!: Progress | null;
}
