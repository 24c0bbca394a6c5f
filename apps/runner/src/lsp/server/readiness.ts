import { EventEmitter, once } from 'node:events';

/** Whether a server has the project in view, as far as it says. */
export class Readiness {
  /** What it failed to load, by whatever it later takes the complaint back with. */
  readonly troubles = new Map<string | number, string>();
  /** Grows whenever work begins, so an answer that overlapped with work can be told. */
  epoch = 0;
  private readonly tasks = new Set<string | number>();
  private readonly events = new EventEmitter().setMaxListeners(0);

  get isBusy(): boolean {
    return this.tasks.size > 0;
  }

  begin(task: string | number): void {
    this.tasks.add(task);
    this.epoch++;
  }

  end(task: string | number): void {
    this.tasks.delete(task);
    this.events.emit('end');
  }

  async untilIdle(signal: AbortSignal): Promise<void> {
    while (this.isBusy) await once(this.events, 'end', { signal });
  }
}
