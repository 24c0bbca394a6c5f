import { Database, type Reader } from '@farhand/database';
import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In } from 'typeorm';
import { Clearance } from './clearance.entity.js';

@Injectable()
@Expires()
export class Clearances implements ExpiryHook {
  constructor(
    @InjectRepository(Clearance) private readonly clearances: Reader<Clearance>,
    private readonly database: Database,
  ) {}

  /** Of several sessions at once. */
  async in(sessionIds: string[]): Promise<(sessionId: string) => Map<string, string>> {
    const all = await this.clearances.findBy({ sessionId: In(sessionIds) });
    return (id) => new Map(all.filter(({ sessionId }) => sessionId === id).map(({ key, reviewer }) => [key, reviewer]));
  }

  /** From each key to the person who cleared it. */
  async of(sessionId: string): Promise<Map<string, string>> {
    return new Map((await this.clearances.findBy({ sessionId })).map(({ key, reviewer }) => [key, reviewer]));
  }

  async add(sessionId: string, keys: string[], reviewer: string): Promise<void> {
    const rows = keys.map((key) => ({ sessionId, key, reviewer, clearedAt: Date.now() }));
    await this.database.write((manager) => manager.upsert(Clearance, rows, ['sessionId', 'key']));
  }

  forgetSessions(sessionIds: string[], sweep: Sweep): Promise<void> {
    return sweep.deleteBy('sessionId', sessionIds, [Clearance]);
  }
}
