import { Database, Lookups, type Page, type Paging, type Reader, pageOf } from '@farhand/database';
import { DomainError, clip } from '@farhand/protocol';
import type { Owner } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In } from 'typeorm';
import { Runner } from './runner.entity.js';

/** Every runner that has ever connected, online or not. */
@Injectable()
export class RunnerDirectory {
  constructor(
    @InjectRepository(Runner) private readonly runners: Reader<Runner>,
    private readonly database: Database,
    private readonly lookups: Lookups,
  ) {}

  /** The caller's own runners and those of their projects: the ones with these client ids, or all if none is given. */
  async select({ ownerId }: Owner, projects: { runnerKey: string }[], clientIds: string[]): Promise<Runner[]> {
    const where = [{ ownerId }, { key: In([...new Set(projects.map(({ runnerKey }) => runnerKey))]) }];
    const all = await this.runners.find({ where, order: { clientId: 'ASC' } });
    const missing = clientIds.find((id) => !all.some(({ clientId }) => clientId === id));
    if (missing !== undefined) throw unknownRunner(missing);
    return clientIds.length > 0 ? all.filter(({ clientId }) => clientIds.includes(clientId)) : all;
  }

  list(filter: { ownerId?: string }, paging: Paging): Promise<Page<Runner>> {
    return pageOf(this.runners, { where: filter, by: ['clientId', 'key'] }, paging);
  }

  /** Anyone's, by key or by a client id that only one owner uses. */
  async named(selector: string): Promise<Runner> {
    const [only, ...others] = await this.runners.findBy([{ key: selector }, { clientId: selector }]);
    const next = 'Use its id from the list of runners.';
    if (!only) throw new DomainError('not_found', `There is no runner ${JSON.stringify(clip(selector, 80))}.`, next);
    if (others.length > 0)
      throw new DomainError('invalid_arguments', `Several owners have a runner ${selector}.`, next);
    return only;
  }

  async forget({ key }: Runner): Promise<void> {
    await this.database.write((manager) => manager.delete(Runner, { key }));
  }

  byKey(key: string): Promise<Runner | null> {
    return this.lookups.one(Runner, { key });
  }

  async byClientId({ ownerId }: Owner, clientId: string): Promise<Runner> {
    const runner = await this.runners.findOneBy({ ownerId, clientId });
    if (!runner) throw unknownRunner(clientId);
    return runner;
  }
}

function unknownRunner(clientId: string): DomainError {
  const cause = `You have no runner ${JSON.stringify(clip(clientId, 80))}.`;
  return new DomainError(
    'unknown_agent',
    cause,
    "list_agents names yours. Only a runner's owner can add projects to it.",
  );
}
