import { Bus, defineTopic } from '@farhand/cluster';
import { Injectable } from '@nestjs/common';
import { type Observable, map } from 'rxjs';

const REVOKED = defineTopic<string>('identity.revoked');

@Injectable()
export class Revocations {
  /** The id of each owner who has just lost a credential, on any replica. Whoever holds a connection checks it again. */
  readonly owners: Observable<string>;
  /** A replica has come into reach, and what it announced until now is lost. */
  readonly mayHaveMissed: Observable<unknown>;

  constructor(private readonly bus: Bus) {
    this.owners = bus.on(REVOKED).pipe(map(({ payload }) => payload));
    this.mayHaveMissed = bus.peerJoined;
  }

  announce(ownerId: string): void {
    this.bus.publish(REVOKED, ownerId);
  }
}
