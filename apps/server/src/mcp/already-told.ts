import { LruCache } from '@farhand/protocol';
import type { Reply } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { hash } from 'node:crypto';

const SESSIONS = 2000;

/** What each session's model has read. It is kept in memory, since forgetting it costs no more than a repeat. */
@Injectable()
export class AlreadyTold {
  private readonly sessions = new LruCache<Map<string, string>>(SESSIONS);

  /** Names the repeated fields in `as_before`, so that their absence is not taken for good news. */
  withoutRepeats(reply: Reply): Reply {
    const { origin, result } = reply;
    if (!origin) return reply;
    const { toldOnce = [], orients } = origin.spec;
    if (toldOnce.length === 0 && !orients) return reply;
    const told = (orients ? undefined : this.sessions.get(origin.sessionId)) ?? new Map<string, string>();
    this.sessions.set(origin.sessionId, told);

    const repeated = toldOnce.filter((field) => {
      const [value, before] = [result.output[field], told.get(field)];
      told.set(field, hash('sha1', JSON.stringify([value])));
      return value !== undefined && told.get(field) === before;
    });
    if (repeated.length === 0) return reply;
    const output = { ...result.output, ...Object.fromEntries(repeated.map((field) => [field, undefined])) };
    return { ...reply, result: { ...result, output: { ...output, as_before: repeated } } as Reply['result'] };
  }
}
