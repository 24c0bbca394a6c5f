import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { Injectable } from '@nestjs/common';
import { LessThan } from 'typeorm';
import { AgentWork } from './agent-work.js';
import { AuditEntry } from './audit-entry.entity.js';

/** The audit has a term of its own, so its entries outlive their sessions. */
@Injectable()
@Expires()
export class AuditExpiry implements ExpiryHook {
  constructor(private readonly agentWork: AgentWork) {}

  /** It comes last, because the second-person rule must still know whose agents had a hand in the work that is left. */
  async afterExpiry(sweep: Sweep): Promise<void> {
    const cutoff = sweep.cutoffs.audit;
    if (cutoff === undefined) return;
    const openSince = await sweep.oldestOpenWork();
    await sweep.deleteInBatches(
      AuditEntry,
      { at: LessThan(cutoff) },
      { spare: (entries) => this.agentWork.lastAmong(entries.filter(({ at }) => at >= openSince)) },
    );
  }
}
