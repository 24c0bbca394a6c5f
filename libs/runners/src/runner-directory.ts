import { Database, type Reader } from '@farhand/database';
import { DomainError, type Hello, clip, newId } from '@farhand/protocol';
import type { Principal } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Runner } from './runner.entity.js';

/** Every runner that has ever connected, online or not. */
@Injectable()
export class RunnerDirectory {
  constructor(
    @InjectRepository(Runner) private readonly runners: Reader<Runner>,
    private readonly database: Database,
  ) {}

  /** The caller's runners with these client ids, or all of them if none is given. */
  select(principal: Principal, clientIds: string[]): Promise<Runner[]> {
    if (clientIds.length > 0) return Promise.all([...new Set(clientIds)].map((id) => this.byClientId(principal, id)));
    return this.runners.find({ where: { ownerId: principal.ownerId }, order: { clientId: 'ASC' } });
  }

  byKey(key: string): Promise<Runner | null> {
    return this.runners.findOneBy({ key });
  }

  async byClientId({ ownerId }: Principal, clientId: string): Promise<Runner> {
    const runner = await this.runners.findOneBy({ ownerId, clientId });
    if (!runner)
      throw new DomainError(
        'unknown_agent',
        `You have no runner ${JSON.stringify(clip(clientId, 80))}.`,
        'list_agents names yours.',
      );
    return runner;
  }

  /** Returns the runner's key. */
  checkIn({ ownerId }: Principal, { clientId, facts }: Hello): Promise<string> {
    return this.database.write(async (manager) => {
      const key = (await manager.findOneBy(Runner, { ownerId, clientId }))?.key ?? newId('');
      await manager.upsert(Runner, { key, ownerId, clientId, facts, lastSeenAt: Date.now() }, ['key']);
      return key;
    });
  }

  async checkOut(key: string): Promise<void> {
    await this.database.write((manager) => manager.update(Runner, { key }, { lastSeenAt: Date.now() }));
  }
}
