import { Bus, Drain, defineTopic } from '@farhand/cluster';
import { Injectable } from '@nestjs/common';
import { type Observable, filter, firstValueFrom, fromEvent, merge, mergeMap, timer } from 'rxjs';

const TOUCHED = defineTopic<string[]>('activity');

/** Says to every replica that something has changed, by the key of a project, an owner or an approval, and never what. */
@Injectable()
export class ActivityFeed {
  readonly touched: Observable<string>;

  constructor(
    private readonly bus: Bus,
    private readonly drain: Drain,
  ) {
    this.touched = bus.on(TOUCHED).pipe(mergeMap(({ payload }) => payload));
  }

  touch(...keys: string[]): void {
    this.bus.publish(TOUCHED, keys);
  }

  /** Resolves with true when one of the keys is next touched, and with false once there is to be no more waiting. */
  async next(keys: ReadonlySet<string>, deadline: number, signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return false;
    const touched = this.touched.pipe(filter((key) => keys.has(key)));
    const first = await firstValueFrom(
      merge(touched, timer(new Date(deadline)), fromEvent(signal, 'abort'), this.drain.begun),
    );
    return typeof first === 'string';
  }

  /** Asks now and whenever one of the keys is touched, until the answer is yes or there is to be no more waiting. */
  async until(
    keys: ReadonlySet<string>,
    deadline: number,
    signal: AbortSignal,
    isOver: () => Promise<boolean>,
  ): Promise<void> {
    const done = new AbortController();
    const either = AbortSignal.any([signal, done.signal]);
    try {
      for (;;) {
        // Armed before the question, so that a change which comes during it is not missed.
        const news = this.next(keys, deadline, either);
        if ((await isOver()) || !(await news)) return;
      }
    } finally {
      done.abort();
    }
  }
}
