import { DomainError, type Leaks, allowLeaks, describeLeak, findLeaks } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { SessionCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';

const NAMED = 3;

/** The secrets that a session has put into source or history. Only a person can say that one is no secret. */
@Injectable()
export class SessionLeaks {
  constructor(private readonly hub: RunnerHub) {}

  /** Nothing if the runner is too old to look. */
  async find(call: SessionCall): Promise<Leaks | undefined> {
    try {
      return await this.hub.call(call.project, findLeaks, requestFor(call), call.signal);
    } catch (error) {
      if (error instanceof DomainError && error.kind === 'agent_capability_unavailable') return undefined;
      throw error;
    }
  }

  /** Refuses unless the source at this fingerprint has none, or `confirmed` names all that it has. Those are then allowed. */
  async settle(call: SessionCall, fingerprint: string, confirmed: string | undefined): Promise<void> {
    const found = await this.find(call);
    if (!found) return;
    if (found.fingerprint !== undefined && found.fingerprint !== fingerprint) {
      throw new DomainError(
        'snapshot_changed',
        'The source has changed since this page was loaded.',
        'Review it again.',
      );
    }
    if (found.total === 0) return;
    if (found.digest !== confirmed) {
      const places = found.leaks.slice(0, NAMED).map(describeLeak).join('; ');
      throw new DomainError(
        'sensitive_path',
        `These changes hold what looks like a secret: ${places}${found.total > NAMED ? '; and more' : ''}.`,
        'Request changes, or reload the page and confirm that none is real.',
      );
    }
    await this.hub.call(call.project, allowLeaks, { ...requestFor(call), digest: confirmed }, call.signal);
  }
}

function requestFor({ session }: SessionCall): { sessionId: string; ageMs: number } {
  return { sessionId: session.id, ageMs: Date.now() - session.createdAt };
}
