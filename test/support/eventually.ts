import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats a probe until it stops throwing, and returns its value. Put the `expect` inside it. */
export async function eventually<Value>(probe: () => Value | Promise<Value>, patienceMs = 60_000): Promise<Value> {
  const giveUpAt = Date.now() + patienceMs;
  for (let pauseMs = 50; ; pauseMs = Math.min(1.3 * pauseMs, 300)) {
    try {
      return await probe();
    } catch (error) {
      if (Date.now() > giveUpAt) throw error;
      await sleep(pauseMs);
    }
  }
}
