import { Database, type Reader } from '@farhand/database';
import { type Job, Jobs, jobIdOf } from '@farhand/jobs';
import { DomainError, clip, newId, recovery } from '@farhand/protocol';
import { type Owner, ShortRefs } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { EntityManager } from 'typeorm';
import { agentOf } from '../agents/agents.js';
import { workKey } from '../work-key.js';
import { Attempt } from './attempt.entity.js';
import { changeTask } from './change-task.js';
import type { AttemptView } from './task-views.js';
import { Task } from './task.entity.js';

export const ATTEMPT_REF = 'ta';
const LEASE_MS = 30 * 60_000;

interface Ending {
  state: 'expired' | 'succeeded' | 'failed';
  completionKey?: string;
  result?: string;
  reason?: string;
}

/** Leases on tasks. No timer ends one: whoever looks next settles it from the clock or from its job. */
@Injectable()
export class Attempts {
  constructor(
    @InjectRepository(Attempt) private readonly attempts: Reader<Attempt>,
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly refs: ShortRefs,
  ) {}

  /** Returns the attempt's id. */
  async start(manager: EntityManager, task: Task, agentId: string, route: 'chat' | null = null): Promise<string> {
    task.requireReady();
    await agentOf(manager, task, agentId);
    if (task.assigneeId !== null && task.assigneeId !== agentId)
      throw new DomainError(
        'invalid_arguments',
        'The task is assigned to another agent.',
        'Use assign_agent_task first.',
      );
    const { ownerId, id: taskId, latestAttemptId } = task;
    const latest = latestAttemptId === null ? null : await manager.findOneBy(Attempt, { id: latestAttemptId });
    const id = newId('wc_attempt_');
    const lease = { fence: (latest?.fence ?? 0) + 1, leaseExpiresAt: Date.now() + LEASE_MS };
    await manager.insert(Attempt, { id, ownerId, taskId, agentId, state: 'active', route, delivered: false, ...lease });
    await changeTask(manager, taskId, { state: 'active', assigneeId: agentId, latestAttemptId: id });
    return id;
  }

  /** By id or ref. */
  async find(owner: Owner, selector: string): Promise<Attempt> {
    await this.settle(owner);
    const id = (await this.refs.resolve(owner.ownerId, ATTEMPT_REF, selector)) ?? selector;
    const attempt = await this.attempts.findOneBy({ id, ownerId: owner.ownerId });
    if (attempt) return attempt;
    throw new DomainError(
      'attempt_not_found',
      `You have no attempt ${clip(selector, 40)}.`,
      "read_agent_task gives a task's.",
    );
  }

  async describe(owner: Owner, id: string): Promise<AttemptView> {
    const attempt = await this.attempts.findOneBy({ id, ownerId: owner.ownerId });
    if (!attempt) throw new Error(`The row of ${id} vanished.`);
    const { taskId, fence, state, route, leaseExpiresAt } = attempt;
    return {
      attempt_id: id,
      attempt_ref: await this.refs.refFor(owner.ownerId, ATTEMPT_REF, id),
      attempt_fence: fence,
      task_id: taskId,
      state,
      lease_expires_at: state === 'active' && route !== 'runner' ? new Date(leaseExpiresAt).toISOString() : undefined,
      route: route ?? undefined,
      delivered: route === 'chat' ? attempt.delivered : undefined,
      provider_id: attempt.providerId ?? undefined,
      job_id: route === 'runner' ? jobIdOf(attempt) : undefined,
      terminal_result: attempt.result ?? undefined,
      terminal_reason: attempt.reason ?? undefined,
    };
  }

  /** Changes an attempt that is still active, and renews its lease. */
  async renew(
    { id, ownerId }: Attempt,
    change: (attempt: Attempt) => Partial<Omit<Attempt, 'effectId'>>,
  ): Promise<void> {
    await this.database.transaction([workKey({ ownerId })], async (manager) => {
      const attempt = requireActive(await manager.findOneByOrFail(Attempt, { id }));
      await manager.update(Attempt, { id }, { ...change(attempt), leaseExpiresAt: Date.now() + LEASE_MS });
    });
  }

  /** True if this very completion was recorded before. */
  complete({ id, ownerId }: Attempt, ending: Ending): Promise<boolean> {
    return this.database.transaction([workKey({ ownerId })], async (manager) => {
      const attempt = await manager.findOneByOrFail(Attempt, { id });
      if (attempt.completionKey !== null && attempt.completionKey === ending.completionKey) {
        const { state, result = null, reason = null } = ending;
        if (attempt.state === state && attempt.result === result && attempt.reason === reason) return true;
        throw new DomainError(
          'idempotency_conflict',
          'That completion_key recorded another outcome.',
          'The first stands.',
        );
      }
      if (requireActive(attempt).route === 'runner')
        throw new DomainError(
          'attempt_already_dispatched',
          "A provider's job decides this attempt.",
          'stop_job ends it.',
        );
      await end(manager, attempt, ending);
      return false;
    });
  }

  /** With no owner, everybody's. */
  async settle(owner?: Owner): Promise<void> {
    for (const attempt of await this.attempts.findBy({ ...(owner && { ownerId: owner.ownerId }), state: 'active' })) {
      const job = attempt.route === 'runner' ? await this.jobs.find(jobIdOf(attempt)) : null;
      const ending = job ? endingOf(job) : attempt.leaseExpiresAt <= Date.now() && { state: 'expired' as const };
      if (!ending) continue;
      await this.database.transaction([workKey(attempt)], async (manager) => {
        const { id, leaseExpiresAt } = attempt;
        if (await manager.existsBy(Attempt, { id, leaseExpiresAt, state: 'active' }))
          await end(manager, attempt, ending);
      });
    }
  }
}

function endingOf(job: Job): Ending | undefined {
  const { isFinished, isForgotten, endedAt, status, exitCode, problem, obstacle, accepted } = job;
  if (!isFinished || (isForgotten && Date.now() < (endedAt ?? 0) + LEASE_MS)) return undefined;
  if (status === 'completed') return { state: 'succeeded' };
  // Nothing ran, so the task may be tried again.
  if (!accepted) return { state: 'expired', reason: problem ?? undefined };
  const cause = `${problem ?? `exit code ${String(exitCode)}`}${obstacle ? `. ${obstacle.note}` : ''}`;
  return { state: 'failed', reason: `The job ${status === 'failed' ? 'failed' : `is ${status}`}: ${cause}` };
}

async function end(manager: EntityManager, { id, taskId }: Attempt, ending: Ending): Promise<void> {
  await manager.update(Attempt, { id }, ending);
  await changeTask(manager, taskId, { state: ending.state === 'expired' ? 'ready' : ending.state });
}

function requireActive(attempt: Attempt): Attempt {
  if (attempt.state === 'active') return attempt;
  if (attempt.state !== 'expired')
    throw new DomainError('already_completed', `That attempt has ${attempt.state}.`, 'Do not redo it.');
  throw new DomainError(
    'attempt_expired',
    "That attempt's lease has run out.",
    'Read the task before you start another.',
    {
      details: { suggested_call: recovery('read_agent_task', { task_id: attempt.taskId }) },
    },
  );
}
