import { Mutex, withTimeout } from 'async-mutex';

const TOO_LONG = new Error('Timeout in the queue of writes');

/** A queue for each key, which exists only while someone is in it. */
export class Turns {
  private readonly queues = new Map<string, { mutex: Mutex; size: number }>();

  constructor(private readonly patienceMs?: number) {}

  /** Every caller must give its keys in one order, or two could wait for each other. */
  async take<Result>([key, ...rest]: string[], work: () => Promise<Result>): Promise<Result> {
    if (key === undefined) return work();
    const queue = this.queues.get(key) ?? { mutex: new Mutex(), size: 0 };
    this.queues.set(key, queue);
    queue.size++;
    try {
      const inTime = this.patienceMs === undefined ? queue.mutex : withTimeout(queue.mutex, this.patienceMs, TOO_LONG);
      return await inTime.runExclusive(() => this.take(rest, work));
    } finally {
      if (--queue.size === 0) this.queues.delete(key);
    }
  }
}
