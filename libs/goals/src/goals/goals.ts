import type { Reader } from '@farhand/database';
import { DomainError, caseless, clip, newId, recovery } from '@farhand/protocol';
import type { Owner } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type EntityManager, type FindOperator, Raw } from 'typeorm';
import { agentOf } from '../agents/agents.js';
import { Receipts } from '../receipts.js';
import { type GoalWritten, viewGoal } from './goal-view.js';
import { Goal, type Lifecycle } from './goal.entity.js';

const MAX_ACTIVE = 1000;

interface Listing {
  query?: string;
  lifecycle?: Lifecycle;
  offset: number;
  limit: number;
}

interface Target {
  goal_id: string;
  expected_revision?: number;
}

type Keyed = { idempotency_key: string };
type Plan = Pick<Goal, 'title' | 'objective' | 'conditions' | 'steps' | 'controllerId'>;
type Change = (goal: Goal, manager: EntityManager) => Promise<void> | void;

@Injectable()
export class Goals {
  constructor(
    @InjectRepository(Goal) private readonly goals: Reader<Goal>,
    private readonly receipts: Receipts,
  ) {}

  async get({ ownerId }: Owner, id: string): Promise<Goal> {
    return orNotFound(await this.goals.findOneBy({ id, ownerId }), id);
  }

  /** The last changed first, with how many there are in all. */
  list({ ownerId }: Owner, { query, lifecycle, offset, limit }: Listing): Promise<[Goal[], number]> {
    const where = {
      ownerId,
      ...(lifecycle && { lifecycle }),
      ...(query && { searchText: containing(caseless(query)) }),
    };
    return this.goals.findAndCount({ where, order: { updatedAt: 'DESC', id: 'ASC' }, skip: offset, take: limit });
  }

  activeOnSession({ ownerId }: Owner, sessionId: string): Promise<Goal[]> {
    const where = { ownerId, lifecycle: 'active', sessionIds: containing(sessionId) } as const;
    return this.goals.find({ where, order: { updatedAt: 'DESC' }, take: 5 });
  }

  async create(owner: Owner, request: Keyed, plan: Plan): Promise<GoalWritten> {
    const { goal, replayed } = await this.receipts.once(owner, 'create_goal', request, async (manager) => {
      if (plan.controllerId !== null) await agentOf(manager, owner, plan.controllerId);
      if ((await manager.countBy(Goal, { ownerId: owner.ownerId, lifecycle: 'active' })) >= MAX_ACTIVE)
        throw new DomainError('too_large', `You have ${MAX_ACTIVE} active goals.`, 'End some with update_goal.');
      const blank = { checkpoints: [], sessionIds: [], taskIds: [], terminalReason: null, revision: 0 };
      const made = manager.create(Goal, {
        id: newId('wc_goal_'),
        ownerId: owner.ownerId,
        lifecycle: 'active',
        ...plan,
        ...blank,
      });
      await manager.insert(Goal, revised(made));
      return { goal: viewGoal(made) };
    });
    return { goal, replayed, created: !replayed, state_changed: !replayed };
  }

  /** A tool's change to a goal, under its idempotency key. */
  async write(owner: Owner, tool: string, request: Keyed & Target, change: Change): Promise<GoalWritten> {
    const { goal, changed, replayed } = await this.receipts.once(owner, tool, request, (manager) =>
      this.change(manager, owner, request, change),
    );
    return { goal, replayed, created: false, state_changed: changed && !replayed };
  }

  /** The revision rises only if something did change. */
  async change(
    manager: EntityManager,
    { ownerId }: Owner,
    { goal_id: id, expected_revision: expected }: Target,
    change: Change,
  ): Promise<{ goal: GoalWritten['goal']; changed: boolean }> {
    const goal = orNotFound(await manager.findOneBy(Goal, { id, ownerId }), id);
    if (goal.lifecycle !== 'active')
      throw new DomainError('goal_terminal', `That goal is ${goal.lifecycle}.`, 'Create a new one for further work.');
    if (expected !== undefined && expected !== goal.revision) {
      throw new DomainError(
        'goal_revision_conflict',
        `The goal is at revision ${goal.revision}.`,
        'Read it again first.',
        {
          details: { current_revision: goal.revision, suggested_call: recovery('get_goal', { goal_id: id }) },
        },
      );
    }
    const before = JSON.stringify(goal);
    await change(goal, manager);
    const changed = JSON.stringify(goal) !== before;
    // It may have expired since it was read.
    if (changed && !(await manager.update(Goal, { id }, revised(goal))).affected) throw notFound(id);
    return { goal: viewGoal(goal), changed };
  }
}

function revised(goal: Goal): Goal {
  const searchText = caseless(`${goal.title}\n${goal.objective}`);
  return Object.assign(goal, { searchText, revision: goal.revision + 1, updatedAt: Date.now(), deletesAt: null });
}

function orNotFound(goal: Goal | null, id: string): Goal {
  if (!goal) throw notFound(id);
  return goal;
}

function notFound(id: string): DomainError {
  const cause = `You have no goal ${clip(id, 40)}. One that has long been unchanged is deleted.`;
  return new DomainError('goal_not_found', cause, 'Call list_goals.');
}

function containing(text: string): FindOperator<string> {
  const pattern = `%${text.replace(/[!%_]/g, '!$&')}%`;
  return Raw((column) => `${column} LIKE :pattern ESCAPE '!'`, { pattern }) as FindOperator<string>;
}
