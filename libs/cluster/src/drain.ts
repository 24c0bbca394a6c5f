import { Injectable } from '@nestjs/common';
import { type Observable, ReplaySubject } from 'rxjs';

/** The time between a server's being told to stop and its stopping. Whatever only waits should answer at its start. */
@Injectable()
export class Drain {
  hasBegun = false;
  private readonly start = new ReplaySubject<void>(1);
  readonly begun: Observable<void> = this.start.asObservable();

  begin(): void {
    this.hasBegun = true;
    this.start.next();
  }
}
