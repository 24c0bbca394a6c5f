import { DomainError, newId } from '@farhand/protocol';
import { type Observable, Subject } from 'rxjs';

export interface Topic<Payload> {
  name: string;
  /** Only carries the type. */
  payload?: Payload;
}

/** A payload must survive JSON. */
export function defineTopic<Payload>(name: string): Topic<Payload> {
  return { name };
}

interface Heard<Payload> {
  from: string;
  payload: Payload;
}

/**
 * How replicas tell each other what has happened. This one is for a server that is alone. A message can be lost, so
 * the database holds every fact, and a message only says when to look.
 */
export class Bus {
  /** New at every start. */
  readonly replicaId = newId('');
  readonly isShared: boolean = false;
  /** Each replica that has just come into reach, or that may have missed messages or had some missed. */
  readonly peerJoined = new Subject<string>();
  readonly peerLost = new Subject<string>();
  protected readonly peers = new Map<string, { generation: number; heardAt: number }>();
  protected connected = true;
  private readonly topics = new Map<string, Subject<Heard<unknown>>>();

  get isUp(): boolean {
    return this.connected;
  }

  isPeer(replicaId: string): boolean {
    return this.peers.has(replicaId);
  }

  on<Payload>({ name }: Topic<Payload>): Observable<Heard<Payload>> {
    const subject = this.topics.get(name) ?? new Subject();
    this.topics.set(name, subject);
    return subject as Observable<Heard<Payload>>;
  }

  /** To every replica, and to this one at once. For small payloads. */
  publish<Payload>({ name }: Topic<Payload>, payload: Payload): void {
    this.deliver(name, { from: this.replicaId, payload });
  }

  /** To one other replica, at any size. Resolves with whether it arrived. */
  send<Payload>(_replicaId: string, _topic: Topic<Payload>, _payload: Payload): Promise<boolean> {
    return Promise.resolve(false);
  }

  protected deliver(topic: string, heard: Heard<unknown>): void {
    this.topics.get(topic)?.next(heard);
  }
}

export function busIsDown(): DomainError {
  const cause = 'This server has lost NATS, so it cannot reach runners that are connected to other replicas.';
  return new DomainError('service_unavailable', cause, 'Retry shortly. If it lasts, tell an admin.');
}
