import { Injectable, type OnModuleDestroy } from '@nestjs/common';

/** Ends searches: at their timeout, when their request is cancelled, and when the runner stops. */
@Injectable()
export class Deadlines implements OnModuleDestroy {
  private readonly running = new Set<AbortController>();

  async run<Result>(
    timeoutMs: number,
    request: AbortSignal,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    this.running.add(deadline);
    try {
      return await work(AbortSignal.any([request, deadline.signal]));
    } finally {
      clearTimeout(timer);
      this.running.delete(deadline);
    }
  }

  onModuleDestroy(): void {
    for (const deadline of this.running) deadline.abort();
  }
}
