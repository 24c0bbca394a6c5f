import {
  DomainError,
  type LinkRequest,
  type OperationEffect,
  type RunnerMessage,
  type ServerMessage,
} from '@farhand/protocol';

/** How long a request that is under way waits for its runner to come back. */
const RECONNECT_GRACE_MS = 10_000;
const MOVE_MS = 5000;

/** One connection of a runner, as far as requests care. */
export interface Link {
  instanceId: string;
  startedAt: number;
  /** Higher for each later connection, on whichever replica. */
  epoch: number;
  /** Another replica holds the socket. */
  isRemote?: boolean;
  send(message: ServerMessage): void;
  /** So much waits to be sent that no new request should join it. Only the socket's holder knows. */
  isBehind?(): boolean;
  terminate(): void;
}

interface Pending {
  request: LinkRequest;
  effect: OperationEffect;
  link: Link;
  settle(outcome: { output: unknown } | DomainError): void;
  orphanTimer?: NodeJS.Timeout;
}

/**
 * Holds the requests to one runner across its connections, so that a dropped socket does not fail a call.
 *
 * The channel is connected, offline or moving. Offline, it refuses a new request at once. Moving means that the replica
 * which held the socket has gone, so a new request waits a few seconds for the runner to dial another.
 *
 * A request whose connection drops is an orphan, and is sent again if the runner is back within the grace period. The
 * same process knows the request's id and does not run it twice. A restarted one does not, so a `once` request is not
 * sent to it. A request that may have changed something and gets no answer ends as `outcome_unknown`.
 */
export class RunnerChannel {
  private current?: Link;
  private move?: { over: Promise<void>; end(): void };
  private readonly pending = new Map<string, Pending>();

  constructor(private readonly whyUnreachable: () => DomainError) {}

  get link(): Link | undefined {
    return this.current;
  }

  request(request: LinkRequest, effect: OperationEffect, signal?: AbortSignal): Promise<unknown> {
    const link = this.current;
    if (!link && this.move) return this.move.over.then(() => this.request(request, effect, signal));
    if (!link) return Promise.reject(this.whyUnreachable());
    if (link.isBehind?.()) return Promise.reject(behind());
    if (signal?.aborted) return Promise.reject(unanswered('read', tooSlow()));
    return new Promise((resolve, reject) => {
      const abort = (): void => {
        if (effect === 'read') entry.link.send({ type: 'cancel', id: request.id });
        entry.settle(unanswered(effect, tooSlow()));
      };
      const entry: Pending = {
        request,
        effect,
        link,
        settle: (outcome) => {
          this.pending.delete(request.id);
          clearTimeout(entry.orphanTimer);
          signal?.removeEventListener('abort', abort);
          if (outcome instanceof DomainError) reject(outcome);
          else resolve(outcome.output);
        },
      };
      this.pending.set(request.id, entry);
      signal?.addEventListener('abort', abort);
      link.send(request);
    });
  }

  /** An answer counts whichever connection brings it, even one that has since been replaced. */
  answer(message: Exclude<RunnerMessage, { type: 'event' }>): void {
    this.pending.get(message.id)?.settle(message.type === 'failure' ? DomainError.fromWire(message.error) : message);
  }

  attach(link: Link): void {
    this.current = link;
    for (const entry of this.pending.values()) if (entry.orphanTimer) this.resend(entry, link);
    this.move?.end();
  }

  /** The runner's replica has gone and the runner has not, so new requests wait for it to dial another. */
  expectMove(): void {
    if (this.current ?? this.move) return;
    let resolve: () => void;
    const over = new Promise<void>((done) => (resolve = done));
    const end = (): void => {
      clearTimeout(patience);
      this.move = undefined;
      resolve();
    };
    const patience = setTimeout(end, MOVE_MS);
    this.move = { over, end };
  }

  detach(link: Link): void {
    if (this.current === link) this.current = undefined;
    for (const entry of this.pending.values()) {
      if (entry.link !== link) continue;
      if (this.current) this.resend(entry, this.current);
      else
        entry.orphanTimer ??= setTimeout(
          () => entry.settle(unanswered(entry.effect, this.whyUnreachable())),
          RECONNECT_GRACE_MS,
        );
    }
  }

  close(): void {
    this.current = undefined;
    this.move?.end();
    for (const entry of this.pending.values()) entry.settle(unanswered(entry.effect, offline()));
  }

  /** The same process remembers what it has run, so it can be asked again; a new one does not. */
  private resend(entry: Pending, link: Link): void {
    if (entry.effect === 'once' && entry.link.instanceId !== link.instanceId) {
      entry.settle(unanswered('once', new DomainError('agent_offline', 'The runner restarted during the call.', '')));
      return;
    }
    clearTimeout(entry.orphanTimer);
    entry.orphanTimer = undefined;
    entry.link = link;
    link.send(entry.request);
  }
}

export function offline(): DomainError {
  return new DomainError(
    'agent_offline',
    "The project's runner is offline.",
    'Retry shortly. If it stays offline, ask the user to start it (farhand share, connect or runner).',
  );
}

function behind(): DomainError {
  return new DomainError(
    'service_unavailable',
    'The runner has not yet read what it was sent earlier.',
    'Retry shortly. If it lasts, ask the user to check the runner and its network.',
  );
}

function tooSlow(): DomainError {
  return new DomainError('timeout', 'The runner did not answer in time.', 'Retry, or ask for less.');
}

function unanswered(effect: OperationEffect, cause: DomainError): DomainError {
  if (effect === 'read') return cause;
  return new DomainError(
    'outcome_unknown',
    `${cause.message} The call may have taken effect.`,
    'Inspect the project before you repeat it.',
    {
      stateChanged: null,
      details: { execution_state: 'outcome_unknown', direct_retry_safe: false },
    },
  );
}
