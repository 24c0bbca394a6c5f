import { Database, type Reader } from '@farhand/database';
import { DomainError, newId } from '@farhand/protocol';
import type { Owner, ProjectHandle } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { EntityManager } from 'typeorm';
import { agentOf } from '../agents/agents.js';
import { workKey } from '../work-key.js';
import { Attempts } from './attempts.js';
import { changeTask, taskNotFound } from './change-task.js';
import { type AttemptView, type TaskSummary, summaryOf } from './task-views.js';
import { Task, type TaskState } from './task.entity.js';

const MAX_READY = 1000;

interface Draft {
  title: string;
  instruction: string;
  assigneeId?: string;
  project?: ProjectHandle;
}

interface Listing {
  state?: TaskState;
  assigneeId?: string;
  projectKey?: string;
  offset: number;
  limit: number;
}

interface TaskDetail extends TaskSummary {
  instruction: string;
  attempt?: AttemptView;
}

@Injectable()
export class Tasks {
  constructor(
    @InjectRepository(Task) private readonly tasks: Reader<Task>,
    private readonly database: Database,
    private readonly attempts: Attempts,
  ) {}

  async create(
    manager: EntityManager,
    owner: Owner,
    { title, instruction, assigneeId, project }: Draft,
  ): Promise<Task> {
    if ((await manager.countBy(Task, { ownerId: owner.ownerId, state: 'ready' })) >= MAX_READY)
      throw new DomainError(
        'too_large',
        `You have ${MAX_READY} tasks that wait.`,
        'Finish some first. To drop one, start an attempt and complete it as failed.',
      );
    const task = manager.create(Task, {
      ...{ id: newId('wc_agent_task_'), ownerId: owner.ownerId, title, instruction, createdAt: Date.now() },
      assigneeId: assigneeId === undefined ? null : (await agentOf(manager, owner, assigneeId)).id,
      projectKey: project?.key ?? null,
      projectId: project?.id ?? null,
      state: 'ready',
      latestAttemptId: null,
      updatedAt: Date.now(),
      deletesAt: null,
    });
    await manager.insert(Task, task);
    return task;
  }

  async get(owner: Owner, id: string): Promise<Task> {
    await this.attempts.settle(owner);
    return orNotFound(await this.tasks.findOneBy({ id, ownerId: owner.ownerId }), id);
  }

  /** Newest first, with how many there are in all. */
  async list(owner: Owner, { state, assigneeId, projectKey, offset, limit }: Listing): Promise<[Task[], number]> {
    await this.attempts.settle(owner);
    const where = {
      ownerId: owner.ownerId,
      ...(state && { state }),
      ...(assigneeId && { assigneeId }),
      ...(projectKey && { projectKey }),
    };
    return this.tasks.findAndCount({ where, order: { createdAt: 'DESC', id: 'ASC' }, skip: offset, take: limit });
  }

  async detailOf(task: Task): Promise<TaskDetail> {
    const attempt =
      task.latestAttemptId === null ? undefined : await this.attempts.describe(task, task.latestAttemptId);
    return { ...summaryOf(task), instruction: task.instruction, attempt };
  }

  async assign(owner: Owner, id: string, agentId: string): Promise<Task> {
    await this.attempts.settle(owner);
    return this.database.transaction([workKey(owner)], async (manager) => {
      const task = await taskOf(manager, owner, id);
      if (task.assigneeId === agentId) return task;
      task.requireReady();
      task.assigneeId = (await agentOf(manager, owner, agentId)).id;
      return Object.assign(task, await changeTask(manager, id, { assigneeId: task.assigneeId }));
    });
  }
}

export async function taskOf(manager: EntityManager, { ownerId }: Owner, id: string): Promise<Task> {
  return orNotFound(await manager.findOneBy(Task, { id, ownerId }), id);
}

function orNotFound(task: Task | null, id: string): Task {
  if (!task) throw taskNotFound(id);
  return task;
}
