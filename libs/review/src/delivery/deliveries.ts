import { Database, Lookups, type Reader } from '@farhand/database';
import { Users } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import type { SessionCall } from '@farhand/tooling';
import type { DeliveryView } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type EntityManager, IsNull, Not } from 'typeorm';
import { Decisions } from '../decisions/decisions.js';
import { requireReviewer } from '../decisions/reviewers.js';
import { Revision, pathsOf } from '../revisions/revision.entity.js';
import { Delivery, type Order, type Progress } from './delivery.entity.js';

export type Wish = Pick<Order, 'branch' | 'message' | 'pushTo'>;

/** The record of what people have asked to be done with accepted work. `DeliveryWorker` does it. */
@Injectable()
export class Deliveries {
  constructor(
    @InjectRepository(Delivery) private readonly deliveries: Reader<Delivery>,
    private readonly decisions: Decisions,
    private readonly users: Users,
    private readonly database: Database,
    private readonly lookups: Lookups,
  ) {}

  async open(
    manager: EntityManager,
    id: string,
    { session, project, principal }: SessionCall,
    notSecret?: string,
  ): Promise<void> {
    await manager.insert(Delivery, {
      id,
      sessionId: session.id,
      dueOn: project.runnerKey,
      principal,
      isKnown: false,
      notSecret,
    });
  }

  find(id: string): Promise<Delivery | null> {
    return this.deliveries.findOneBy({ id });
  }

  /** Newest first. */
  async of(sessionId: string): Promise<Delivery[]> {
    return (await this.deliveries.findBy({ sessionId })).sort((a, b) => (b.progress?.at ?? 0) - (a.progress?.at ?? 0));
  }

  /** On one runner, or on any. */
  due(runnerKey?: string): Promise<Delivery[]> {
    return runnerKey === undefined
      ? this.deliveries.findBy({ dueOn: Not(IsNull()) })
      : this.lookups.all(Delivery, { dueOn: runnerKey });
  }

  /** A repeat goes on from where the delivery is, so it makes no second commit, branch or pull request. */
  async order(call: SessionCall, revision: Revision, wish: Wish): Promise<string> {
    const user = await this.users.named(call.principal.name);
    const name = user.username;
    const author = { name, email: user.email ?? `${name}@farhand.invalid`, isLocal: this.users.isLocal(user) };
    const order = { ...wish, author, at: Date.now() };
    return this.resume(call, revision, ({ progress, order: earlier }) => {
      if (progress?.is_pushed && progress.branch !== wish.branch)
        throw new DomainError(
          'already_exists',
          `This is already delivered, as ${progress.branch}.`,
          'Reload the page.',
        );
      if (progress?.commit && progress.statement && progress.branch === wish.branch && earlier)
        return { order: { ...earlier, pushTo: wish.pushTo }, progress };
      return {
        order,
        progress: { state: 'waiting', by: name, at: order.at, branch: wish.branch, left_out: progress?.left_out },
      };
    });
  }

  /** Goes on with one that has stopped: without the files in its way, or in spite of its evidence. */
  goOn(call: SessionCall, revision: Revision, { leavesOut = false, acceptsWeaker = false }): Promise<string> {
    return this.resume(call, revision, ({ order, progress }) => {
      if (!order || !progress)
        throw new DomainError('not_found', 'That revision has no delivery.', 'Deliver it first.');
      const inTheWay = new Set(leavesOut ? progress.obstacles?.map(({ path }) => path) : []);
      const files = revision.changes.files.map(pathsOf).filter((paths) => paths.some((path) => inTheWay.has(path)));
      return {
        order: { ...order, acceptsWeaker: acceptsWeaker && progress.is_weaker },
        progress: { ...progress, left_out: [...new Set([...(progress.left_out ?? []), ...inTheWay, ...files.flat()])] },
      };
    });
  }

  async update(id: string, changes: Partial<Pick<Delivery, 'isKnown' | 'problem' | 'progress'>>): Promise<void> {
    await this.database.inTurn([`delivery ${id}`], (manager) => manager.update(Delivery, { id }, changes));
  }

  /** Nothing is due any more, unless an order has come since it was read. */
  async settle(id: string): Promise<void> {
    await this.database.transaction([`delivery ${id}`], async (manager) => {
      if (!isUnderWay(await manager.findOneByOrFail(Delivery, { id })))
        await manager.update(Delivery, { id }, { dueOn: null });
    });
  }

  /** One that is under way is left to run its course. */
  private async resume(
    { principal, project }: SessionCall,
    revision: Revision,
    next: (delivery: Delivery) => { order: Order; progress: Progress },
  ): Promise<string> {
    requireReviewer(principal, project);
    const { id } = await this.decisions.inForce(revision);
    await this.database.transaction([`delivery ${id}`], async (manager) => {
      const delivery = await manager.findOneByOrFail(Delivery, { id });
      if (isUnderWay(delivery)) return;
      const {
        order,
        progress: { problem, obstacles, is_weaker, ...progress },
      } = next(delivery);
      await manager.update(
        Delivery,
        { id },
        { dueOn: project.runnerKey, principal, order, progress: { ...progress, state: 'waiting' } },
      );
    });
    return id;
  }
}

function isUnderWay({ progress }: Delivery): boolean {
  return progress?.state === 'waiting' || progress?.state === 'checking';
}

export function viewDelivery({ statement, ...view }: Progress): DeliveryView {
  return view;
}
