import { Injectable } from '@nestjs/common';
import { type Observable, Subject, filter, firstValueFrom, fromEvent, merge, timer } from 'rxjs';

/** Says that something has changed, by the key of a project, an owner or an approval, and never what. */
@Injectable()
export class Activity {
  private readonly subject = new Subject<string>();
  readonly touched: Observable<string> = this.subject.asObservable();

  touch(...keys: string[]): void {
    for (const key of keys) this.subject.next(key);
  }

  /** Resolves when one of the keys is next touched, the deadline passes or the signal fires. */
  async next(keys: ReadonlySet<string>, deadline: number, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const touched = this.touched.pipe(filter((key) => keys.has(key)));
    await firstValueFrom(merge(touched, timer(new Date(deadline)), fromEvent(signal, 'abort')));
  }
}
