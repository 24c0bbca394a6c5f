import { DomainError, type Leaks, allowLeaks, findLeaks } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { SessionCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';

/** The secrets that a session has put into source or history. Only a person can say that one is no secret. */
@Injectable()
export class SessionLeaks {
  constructor(private readonly hub: RunnerHub) {}

  find(call: SessionCall): Promise<Leaks> {
    return this.hub.call(call.project, findLeaks, requestFor(call), call.signal);
  }

  /** Tells the runner a person's word that these are no secrets. It says nothing of any that the folder holds instead by now. */
  async allow(call: SessionCall, digest: string): Promise<void> {
    await this.hub
      .call(call.project, allowLeaks, { ...requestFor(call), digest }, call.signal)
      .catch((error: unknown) => {
        if (!(error instanceof DomainError) || error.kind !== 'snapshot_changed') throw error;
      });
  }
}

function requestFor({ session }: SessionCall): { sessionId: string; ageMs: number } {
  return { sessionId: session.id, ageMs: Date.now() - session.createdAt };
}
