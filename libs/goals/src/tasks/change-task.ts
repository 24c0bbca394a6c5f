import { DomainError, clip } from '@farhand/protocol';
import type { EntityManager } from 'typeorm';
import { Task } from './task.entity.js';

type Changes = Partial<Omit<Task, 'requireReady'>>;

/** Every change starts the task's term again. Returns all that it wrote. */
export async function changeTask(manager: EntityManager, id: string, changes: Changes): Promise<Changes> {
  const written = { ...changes, updatedAt: Date.now(), deletesAt: null };
  // It may have expired since it was read.
  if (!(await manager.update(Task, { id }, written)).affected) throw taskNotFound(id);
  return written;
}

export function taskNotFound(id: string): DomainError {
  const cause = `You have no task ${clip(id, 40)}. One that has long been unchanged is deleted.`;
  return new DomainError('task_not_found', cause, 'Call list_agent_tasks.');
}
