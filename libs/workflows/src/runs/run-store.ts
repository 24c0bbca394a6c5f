import { Database, type Reader } from '@farhand/database';
import { DomainError } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { EntityManager } from 'typeorm';
import { type Circumstances, Turn } from '../engine/turn.js';
import { AgentContext } from './agent-context.entity.js';
import { RunEvent } from './run-event.entity.js';
import { WorkflowRun } from './run.entity.js';

/** SQLite takes only so many values in one statement. */
const EVENTS_PER_INSERT = 100;

/** It may await the database through `manager`, and nothing else. */
export type Work<Result> = (turn: Turn, manager: EntityManager) => Result | Promise<Result>;

@Injectable()
export class RunStore {
  constructor(
    @InjectRepository(WorkflowRun) readonly runs: Reader<WorkflowRun>,
    @InjectRepository(RunEvent) readonly events: Reader<RunEvent>,
    private readonly database: Database,
  ) {}

  create<Result>(run: WorkflowRun, circumstances: Circumstances, work: Work<Result>): Promise<Result> {
    return this.database.transaction([`run ${run.id}`], async (manager) => {
      await manager.insert(WorkflowRun, columnsOf(run));
      return apply(manager, new Turn(run, circumstances), work);
    });
  }

  /** Changes to one run take turns, across processes too. A `tool`'s call is traced even when it is refused. */
  async change<Result>(id: string, circumstances: Circumstances, work: Work<Result>, tool?: string): Promise<Result> {
    const locked = <Value>(use: Work<Value>): Promise<Value> =>
      this.database.transaction([`run ${id}`], async (manager) => {
        // Writing first takes the lock before anything is read.
        await manager.update(WorkflowRun, { id }, { updatedAt: Date.now() });
        return apply(manager, new Turn(await manager.findOneByOrFail(WorkflowRun, { id }), circumstances), use);
      });
    const since = Date.now();
    try {
      return await locked(async (turn, manager) => {
        const end = tool === undefined ? undefined : turn.recordCall(tool, since);
        const result = await work(turn, manager);
        end?.();
        return result;
      });
    } catch (error) {
      if (tool && error instanceof DomainError) await locked((turn) => turn.recordCall(tool, since, error)());
      throw error;
    }
  }
}

/** Runs `use` on what an agent has been sent, and stores what it makes of that. */
export async function withContext<Result>(
  manager: EntityManager,
  key: Pick<AgentContext, 'runId' | 'agentId'>,
  use: (context: AgentContext) => Result,
): Promise<Result> {
  const context = (await manager.findOneBy(AgentContext, key)) ?? { ...key, hashes: [], activities: [], characters: 0 };
  const result = use(context);
  await manager.upsert(AgentContext, context, ['runId', 'agentId']);
  return result;
}

async function apply<Result>(manager: EntityManager, turn: Turn, work: Work<Result>): Promise<Result> {
  const { run, events } = turn;
  const result = await work(turn, manager);
  const { waiting } = run.state;
  if (run.status !== 'completed') run.status = waiting ? 'blocked' : 'active';
  run.waitsForPerson = waiting?.forPerson ?? false;
  await manager.update(WorkflowRun, { id: run.id }, columnsOf(run));
  for (let at = 0; at < events.length; at += EVENTS_PER_INSERT)
    await manager.insert(RunEvent, events.slice(at, at + EVENTS_PER_INSERT).map(columnsOf));
  return result;
}

/** TypeORM's type for a partial row cannot follow a JSON column that holds unknown values. */
function columnsOf(row: WorkflowRun | RunEvent): object {
  return row;
}
